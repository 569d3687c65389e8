import { Upload } from "lucide-react";
import { type ChangeEvent, type DragEvent, useRef, useState } from "react";

import { t } from "../i18n";
import { Button } from "../ui/Button";
import { showError, toast } from "../ui/Toasts";
import type { Picked } from "./uploads";

const isLitter = (path: string) => /(^|\/)(\.git|\.DS_Store|Thumbs\.db)(\/|$)/.test(path);

async function filesIn(entry: FileSystemEntry): Promise<Picked[]> {
  const path = entry.fullPath.slice(1);
  if (isLitter(path)) return [];
  if (entry.isFile)
    return [{ path, file: await new Promise((...settle) => (entry as FileSystemFileEntry).file(...settle)) }];
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: Picked[][] = [];
  // A folder is read in batches, until an empty one.
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((...settle) => reader.readEntries(...settle));
    if (batch.length === 0) return found.flat();
    found.push(...(await Promise.all(batch.map(filesIn))));
  }
}

function dropped(item: DataTransferItem) {
  const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
  return entry ? filesIn(entry) : Promise.resolve(file ? [{ path: file.name, file }] : []);
}

export function DropZone({ onFiles }: { onFiles: (files: Picked[]) => void }) {
  const [isOver, setOver] = useState(false);
  const files = useRef<HTMLInputElement>(null);
  const folder = useRef<HTMLInputElement>(null);
  const take = (picked: Picked[]) => (picked.length ? onFiles(picked) : toast(t.sources.noFilesDropped));
  const chosen = ({ target }: ChangeEvent<HTMLInputElement>) => {
    take(
      Array.from(target.files ?? [], (file) => ({ path: file.webkitRelativePath || file.name, file })).filter(
        ({ path }) => !isLitter(path),
      ),
    );
    target.value = "";
  };
  const drag = (event: DragEvent) => {
    event.preventDefault();
    setOver(event.type === "dragover");
    if (event.type === "drop")
      Promise.all(Array.from(event.dataTransfer.items, dropped)).then(
        (found) => take(found.flat()),
        showError,
      );
  };
  return (
    <div
      className={isOver ? "drop-zone over" : "drop-zone"}
      onDragOver={drag}
      onDragLeave={drag}
      onDrop={drag}
    >
      <Upload aria-hidden />
      <strong>{t.sources.drop}</strong>
      <small>{t.sources.formats}</small>
      <div className="row">
        <Button onClick={() => files.current?.click()}>{t.sources.chooseFiles}</Button>
        <Button onClick={() => folder.current?.click()}>{t.sources.chooseFolder}</Button>
      </div>
      <input ref={files} type="file" multiple hidden onChange={chosen} />
      <input ref={folder} type="file" hidden onChange={chosen} {...{ webkitdirectory: "" }} />
    </div>
  );
}

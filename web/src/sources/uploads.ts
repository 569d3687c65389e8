import { api, ApiError } from "../api/client";
import { refresh } from "../api/queries";
import { createStore } from "../lib/store";

export interface Picked {
  path: string;
  file: File;
}
interface Progress {
  done: number;
  total: number;
  failures: { path: string; error: Error }[];
}

const AT_ONCE = 3;
const MAX_FILE_BYTES = 256 * 1024 * 1024;
const IDLE: Progress = { done: 0, total: 0, failures: [] };

/** By source. Uploads carry on when their page is left. */
export const uploads = createStore<Record<string, Progress | undefined>>({});

addEventListener("beforeunload", (event) => {
  if (Object.values(uploads.get()).some((progress) => progress && progress.done < progress.total))
    event.preventDefault();
});

export async function upload(workspace_id: string, source_id: string, files: Picked[]) {
  const update = (change: (now: Progress) => Partial<Progress>) => {
    const now = uploads.get()[source_id] ?? IDLE;
    uploads.set({ ...uploads.get(), [source_id]: { ...now, ...change(now) } });
  };
  update((now) =>
    now.done < now.total ? { total: now.total + files.length } : { ...IDLE, total: files.length },
  );
  const waiting = files.values();
  const sendEach = async () => {
    for (const { path, file } of waiting) {
      try {
        // The server would hang up in mid-upload, which a browser reports as a lost connection.
        if (file.size > MAX_FILE_BYTES)
          throw new ApiError(413, { code: "too_large", message: "", remedy: "" });
        await api("upload_file", { workspace_id, source_id, path, body: file });
      } catch (error) {
        update((now) => ({ failures: [...now.failures, { path, error: error as Error }] }));
      }
      update((now) => ({ done: now.done + 1 }));
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, sendEach));
  await Promise.all([refresh("list_sources"), refresh("get_source", { source_id })]);
}

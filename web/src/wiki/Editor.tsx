import { useEffect, useState } from "react";

import { api } from "../api/client";
import { refresh } from "../api/queries";
import type { Schemas } from "../api/types";
import { t } from "../i18n";
import { useWorkspace } from "../shell/session";
import { Form, TextField } from "../ui/Form";
import { Notice } from "../ui/Notice";
import { Segments } from "../ui/Segments";
import { Body } from "./Body";
import { Changes } from "./History";
import { w } from "./words";

interface Props {
  base: Schemas["WikiPage"];
  /** The page's present version, as far as is known. */
  latest: number;
  onClose: () => void;
}

export function Editor({ base, latest, onClose }: Props) {
  const at = { workspace_id: useWorkspace().workspace_id, page_id: base.id };
  const [text, setText] = useState(base.text);
  const [mode, setMode] = useState<"edit" | "preview">("edit");
  // Moves only when a save has been refused and the newer version is on screen.
  const [wasRefused, setRefused] = useState(false);
  const isOvertaken = wasRefused && latest > base.info.number;
  const isChanged = text !== base.text;
  useEffect(() => {
    const warn = (event: Event) => isChanged && event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, [isChanged]);

  const save = async () => {
    const expected_version = isOvertaken ? latest : base.info.number;
    try {
      await api("edit_wiki_page", { ...at, body: { text, expected_version } });
    } catch (error) {
      await refresh("read_wiki_page");
      setRefused(true);
      throw error;
    }
    onClose();
  };
  return (
    <Form submit={isOvertaken ? w.keepMine : t.common.save} action={save} onCancel={onClose}>
      <div>
        <Segments
          label={t.common.edit}
          options={{ edit: t.common.edit, preview: w.preview }}
          value={mode}
          onChange={setMode}
        />
      </div>
      {mode === "preview" ? (
        <Body page={base} text={text} />
      ) : (
        <TextField
          className="mono"
          label={w.markdown}
          hint={w.editHint}
          rows={22}
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
      )}
      {isOvertaken && (
        <>
          <Notice tone="warning">{w.newer(latest)}</Notice>
          <Changes page_id={base.id} old={base.info.number} version={latest} />
        </>
      )}
    </Form>
  );
}

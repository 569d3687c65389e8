import { useEffect, useState } from "react";

import { api } from "../api/client";
import { refresh } from "../api/queries";
import type { Schemas } from "../api/types";
import { t } from "../i18n";
import { useWorkspace } from "../shell/session";
import { Button } from "../ui/Button";
import { Form, TextField } from "../ui/Form";
import { Modal } from "../ui/Modal";
import { Notice } from "../ui/Notice";
import { Segments } from "../ui/Segments";
import { Body, type Citation } from "./Body";
import { Changes } from "./History";
import { w } from "./words";

interface Props {
  base: Schemas["WikiPageText"];
  /** The page's present version, as far as is known. */
  latest?: Schemas["WikiPageText"];
  onClose: () => void;
}

/** Edits in progress, by page. They outlast a visit to another page, as by a link in the preview. */
export const drafts = new Map<string, { base: Schemas["WikiPageText"]; text: string }>();

const place = ({ source_id, path, version, start_line, end_line }: Citation) =>
  [source_id, path, version, start_line, end_line].join();

/** Each version numbers its own citations. One that the newer version lacks is dropped, or it would open other lines. */
function renumbered(text: string, from: Citation[], to: Citation[]) {
  return text.replace(/\[\d+\]\(cite:(\d+)\)/g, (written, marker: string) => {
    const cited = from[Number(marker) - 1];
    if (!cited) return written;
    const same = to.find((each) => place(each) === place(cited));
    return same ? `[${same.marker}](cite:${same.marker})` : "";
  });
}

export function Editor({ base, latest = base, onClose }: Props) {
  const at = { workspace_id: useWorkspace().workspace_id, page_id: base.id };
  const [text, setText] = useState(drafts.get(base.id)?.text ?? base.text);
  const [mode, setMode] = useState<"edit" | "preview">("edit");
  // Moves only when a save has been refused and the newer version is on screen.
  const [wasRefused, setRefused] = useState(false);
  const isOvertaken = wasRefused && latest.info.number > base.info.number;
  const [isDiscarding, setDiscarding] = useState(false);
  const isChanged = text !== base.text;
  useEffect(() => {
    if (isChanged) drafts.set(base.id, { base, text });
    else drafts.delete(base.id);
  }, [base, text, isChanged]);
  useEffect(() => {
    const warn = (event: Event) => isChanged && event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, [isChanged]);

  const save = async () => {
    const over = isOvertaken ? latest : base;
    const body = {
      text: renumbered(text, base.citations, over.citations),
      expected_version: over.info.number,
      made_from: isOvertaken ? base.info.number : null,
    };
    try {
      await api("edit_wiki_page", { ...at, body });
    } catch (error) {
      await refresh("read_wiki_page");
      setRefused(true);
      throw error;
    }
    onClose();
  };
  return (
    <Form
      submit={isOvertaken ? w.keepMine : t.common.save}
      action={save}
      onCancel={isChanged ? () => setDiscarding(true) : onClose}
    >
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
          <Notice tone="warning">{w.newer(latest.info.number)}</Notice>
          <Changes page_id={base.id} old={base.info.number} version={latest.info.number} />
        </>
      )}
      {isDiscarding && (
        <Modal title={w.discardTitle} description={w.discardHint} onClose={() => setDiscarding(false)}>
          <div className="form-actions">
            <Button onClick={() => setDiscarding(false)}>{w.keepEditing}</Button>
            <Button look="danger" onClick={onClose}>
              {w.discard}
            </Button>
          </div>
        </Modal>
      )}
    </Form>
  );
}

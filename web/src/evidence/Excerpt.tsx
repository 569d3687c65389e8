import { useLayoutEffect, useRef } from "react";

import type { Schemas } from "../api/types";
import { Lines } from "../code/Lines";
import { t } from "../i18n";

interface Props {
  evidence: Omit<Schemas["RestrictedEvidence"], "mode">;
  around?: Schemas["FilePage"];
}

/** The cited lines are always the stored ones. The file only supplies what stands around them. */
export function Excerpt({ evidence: { path, text, start_line, end_line, table_header }, around }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const cited = text.split("\n");
  const before = around?.lines.slice(0, start_line - around.start_line) ?? [];
  const after = around?.lines.slice(end_line - around.start_line + 1) ?? [];

  useLayoutEffect(() => {
    const [frame, line] = [scroller.current, scroller.current?.querySelector<HTMLElement>(".cited")];
    if (frame && line) frame.scrollTop = line.offsetTop - frame.clientHeight / 5;
  }, [before.length]);

  return (
    <>
      {table_header && (
        <p className="table-header">
          <span className="muted">{t.evidence.columns}</span> {table_header.split("\n")[0]}
        </p>
      )}
      <div ref={scroller} className="scroller excerpt" tabIndex={0}>
        <Lines
          path={path}
          lines={[...before, ...cited, ...after]}
          start={start_line - before.length}
          cited={[start_line, end_line]}
        />
      </div>
    </>
  );
}

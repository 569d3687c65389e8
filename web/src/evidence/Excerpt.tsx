import { useLayoutEffect, useRef } from "react";

import type { Schemas } from "../api/types";
import { Lines } from "../code/Lines";
import { t } from "../i18n";
import { AmbiguousEncoding } from "./AmbiguousEncoding";

export const CONTEXT_LINES = 30;

interface Props {
  evidence: Omit<Schemas["RestrictedEvidence"], "mode" | "kind">;
  around?: Schemas["FilePage"];
}

/** The cited lines are always the stored ones. The file only supplies what stands around them. */
export function Excerpt({ evidence, around }: Props) {
  const { path, text, start_line, end_line, table_header } = evidence;
  const scroller = useRef<HTMLDivElement>(null);
  const cited = text.split("\n");
  // A page of very long lines can end before it reaches the cited ones.
  const page = around && around.start_line + around.lines.length > end_line ? around : undefined;
  const before = page?.lines.slice(0, start_line - page.start_line) ?? [];
  const after = page?.lines.slice(end_line - page.start_line + 1) ?? [];

  useLayoutEffect(() => {
    const [frame, line] = [scroller.current, scroller.current?.querySelector<HTMLElement>(".cited")];
    if (frame && line) frame.scrollTop = line.offsetTop - frame.clientHeight / 5;
  }, [before.length]);

  return (
    <>
      <AmbiguousEncoding cited={[evidence]} />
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
          showFrom={start_line - CONTEXT_LINES}
          cited={[start_line, end_line]}
        />
      </div>
    </>
  );
}

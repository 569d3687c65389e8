import { Fragment, useMemo } from "react";
import { Link } from "react-router";

import type { Schemas } from "../api/types";
import { printable } from "../code/languages";
import { gutter, Hanging } from "../code/Lines";
import { browseUrl, pathOf, placeOf } from "../evidence/place";
import { dotted } from "../lib/format";
import { useWorkspace } from "../shell/session";
import { type Asked, patternOf, type Spans, useMatches } from "./matching";

type Hit = Schemas["Hit"];

const EXCERPT_LINES = 6;
const LEAD_CHARACTERS = 120;
const LINE_CHARACTERS = 400;

export function Hits({ hits, asked: { query, mode, ignore_case } }: { hits: Hit[]; asked: Asked }) {
  const { workspace_id } = useWorkspace();
  const { files, job } = useMemo(() => {
    const pattern = patternOf({ query, mode, ignore_case });
    const lines: string[] = [];
    const files: { hit: Hit; own: string[]; offset: number }[][] = [];
    for (const hit of hits) {
      const own = hit.text.split("\n").map(printable);
      const before = files.at(-1)?.[0]?.hit;
      // Only neighbours share a heading, so the server's order stands.
      if (before?.source_id !== hit.source_id || before.path !== hit.path) files.push([]);
      files.at(-1)?.push({ hit, own, offset: lines.length });
      lines.push(...own);
    }
    return { files, job: pattern && { pattern, lines } };
  }, [hits, query, mode, ignore_case]);
  const spans = useMatches(job);
  const urlOf = (hit: Hit) =>
    browseUrl(workspace_id, hit.source_id, {
      path: hit.path,
      revision: hit.revision,
      lines: `${hit.start_line}-${hit.end_line}`,
    });

  return files.map((found, key) => (
    <section key={key} className="card hit">
      {found.map(({ hit, own, offset }, index) => {
        const marks = spans.slice(offset, offset + own.length);
        const start = densest(marks);
        // A hit can span several definitions, and the excerpt may show another than the one that it names.
        const first = hit.start_line + start;
        const isShown =
          hit.scope && first <= hit.scope.end_line && hit.scope.start_line < first + EXCERPT_LINES;
        const scope = isShown ? hit.scope : null;
        return (
          <Fragment key={index}>
            {index === 0 && (
              <h2>
                <Link to={urlOf(hit)}>
                  <span className="muted">
                    {hit.source} {hit.locator?.title ? "›" : "/"}
                  </span>{" "}
                  {pathOf(hit)}
                </Link>
              </h2>
            )}
            <Link className="lines wrapped" to={urlOf(hit)} style={gutter(9999)}>
              {(scope ?? hit.locator) && (
                <small>{dotted(...new Set([scope?.name, hit.locator && placeOf(hit)]))}</small>
              )}
              {own.slice(start, start + EXCERPT_LINES).map((text, line) => (
                <div key={line} className="line">
                  <span className="number" data-number={hit.start_line + start + line} />
                  <Marked text={text} spans={marks[start + line] ?? []} />
                </div>
              ))}
            </Link>
          </Fragment>
        );
      })}
    </section>
  ));
}

/** Where the few lines with the most matches start. */
function densest(marks: Spans[]) {
  const counts = marks.map((spans, start) =>
    spans.length ? marks.slice(start, start + EXCERPT_LINES).flat().length : 0,
  );
  return Math.max(0, Math.min(counts.indexOf(Math.max(...counts)), marks.length - EXCERPT_LINES));
}

function Marked({ text, spans }: { text: string; spans: Spans }) {
  const from = text.length > LINE_CHARACTERS ? Math.max(0, (spans[0]?.[0] ?? 0) - LEAD_CHARACTERS) : 0;
  const to = from + LINE_CHARACTERS;
  const inside = spans.filter(([start]) => start < to);
  return (
    <Hanging text={text}>
      {from > 0 && "…"}
      {inside.map(([start, end], index) => (
        <Fragment key={start}>
          {text.slice(inside[index - 1]?.[1] ?? from, start)}
          <mark>{text.slice(start, Math.min(end, to))}</mark>
        </Fragment>
      ))}
      {text.slice(inside.at(-1)?.[1] ?? from, to)}
      {text.length > to && "…"}
    </Hanging>
  );
}

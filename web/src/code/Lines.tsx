import type { CSSProperties } from "react";

import { type Line, useHighlighted } from "./highlight";
import { isProse, languageOf, printable } from "./languages";

export type Range = readonly [first: number, last: number];

export const isWithin = (number: number, range?: Range) =>
  range !== undefined && number >= range[0] && number <= range[1];

/** Room for the widest line number. */
export const gutter = (last: number) => ({ "--digits": String(last).length }) as CSSProperties;

export function Tokens({ line }: { line: Line }) {
  return line.map(([text, kind], index) =>
    kind ? (
      <span key={index} className={kind}>
        {text}
      </span>
    ) : (
      text
    ),
  );
}

/** A short stretch of a file. Line numbers are drawn by the style sheet, so that they are never copied. */
export function Lines({
  path,
  lines,
  start,
  cited,
}: {
  path: string;
  lines: string[];
  start: number;
  cited?: Range;
}) {
  const shown = lines.map(printable);
  const tokens = useHighlighted(shown.join("\n"), languageOf(path));
  return (
    <div
      className={isProse(path) ? "lines wrapped prose-lines" : "lines"}
      style={gutter(start + lines.length)}
    >
      {shown.map((text, index) => (
        <div key={index} className={isWithin(start + index, cited) ? "line cited" : "line"}>
          <span className="number" data-number={start + index} />
          <span>{tokens?.[index] ? <Tokens line={tokens[index]} /> : text}</span>
        </div>
      ))}
    </div>
  );
}

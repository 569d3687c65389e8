import { printable } from "./languages";
import { gutter, Hanging } from "./Lines";

const HEADER = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;

/** One hunk. A removed line has its number from before, and the others theirs from afterwards. */
export function Diff({ text, most }: { text: string; most?: number }) {
  const [header = "", ...lines] = text.split("\n");
  const [, before = 1, after = 1] = HEADER.exec(header)?.map(Number) ?? [];
  const next = { before, after };
  const rows = lines.slice(0, most).map((line) => {
    const number = line.startsWith("-") ? next.before : next.after;
    if (!line.startsWith("+")) next.before++;
    if (!line.startsWith("-")) next.after++;
    return { number, sign: line.charAt(0), text: printable(line.slice(1)) };
  });
  return (
    <div className="lines wrapped diff" style={gutter(100 * (Math.max(before, after) + lines.length))}>
      {rows.map(({ number, sign, text }, index) => {
        const Tag = sign === "+" ? "ins" : sign === "-" ? "del" : "div";
        return (
          <Tag key={index} className="line">
            <span className="number" data-number={`${number} ${sign}`} />
            <Hanging text={text} />
          </Tag>
        );
      })}
    </div>
  );
}

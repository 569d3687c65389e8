import type { Job } from "./matching";

onmessage = ({ data: { pattern, lines } }: MessageEvent<Job>) => {
  const spansIn = (line: string) =>
    Array.from(line.matchAll(pattern), ({ index, 0: text }) => [index, index + text.length]).filter(
      ([start, end]) => start !== end,
    );
  postMessage(lines.map(spansIn));
};

import { useEffect, useState } from "react";

export interface Asked {
  query: string;
  mode: "ranked" | "exact" | "regex";
  ignore_case: boolean;
}
export interface Job {
  pattern: RegExp;
  lines: string[];
}
export type Spans = [start: number, end: number][];

const MAX_MILLISECONDS = 5000;
const COMMON = new Set(
  "a an and are do does for how in is it of on or the to what when where which why with".split(" "),
);

const escaped = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** Only for marking what the server found. Null where JavaScript cannot read the server's syntax. */
export function patternOf({ query, mode, ignore_case }: Asked) {
  const words = Array.from(new Intl.Segmenter(undefined, { granularity: "word" }).segment(query))
    .filter(
      ({ isWordLike, segment }) => isWordLike && segment.length > 1 && !COMMON.has(segment.toLowerCase()),
    )
    .map(({ segment }) => escaped(segment));
  const source = { ranked: words.join("|"), exact: escaped(query), regex: query }[mode];
  try {
    return source ? new RegExp(source, mode === "ranked" || ignore_case ? "gi" : "g") : null;
  } catch {
    return null;
  }
}

/** In a worker: the server's engine cannot backtrack, but a browser's can, for hours. */
export function useMatches(job: Job | null) {
  const [done, setDone] = useState<{ job: Job; spans: Spans[] }>();
  useEffect(() => {
    if (!job) return;
    const worker = new Worker(new URL("./matching.worker.ts", import.meta.url), { type: "module" });
    const timer = setTimeout(() => worker.terminate(), MAX_MILLISECONDS);
    worker.onmessage = ({ data }: MessageEvent<Spans[]>) => setDone({ job, spans: data });
    worker.postMessage(job);
    return () => {
      clearTimeout(timer);
      worker.terminate();
    };
  }, [job]);
  return done?.job === job ? done.spans : [];
}

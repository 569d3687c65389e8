import { useEffect, useState } from "react";

export type Line = [text: string, kind: string][];
export interface Job {
  text: string;
  language: string;
}

const MAX_CHARACTERS = 2_000_000;
const MAX_MILLISECONDS = 20_000;

let worker: Worker | undefined;
let queue: Promise<unknown> = Promise.resolve();

/** In a worker, so that neither a long file nor a grammar that backtracks can freeze the page. */
function highlight(job: Job) {
  return new Promise<Line[] | null>((resolve) => {
    const giveUp = () => {
      worker?.terminate();
      worker = undefined;
      finish(null);
    };
    const timer = setTimeout(giveUp, MAX_MILLISECONDS);
    const finish = (lines: Line[] | null) => {
      clearTimeout(timer);
      resolve(lines);
    };
    worker ??= new Worker(new URL("./highlight.worker.ts", import.meta.url), { type: "module" });
    worker.onmessage = ({ data }: MessageEvent<Line[] | null>) => finish(data);
    worker.onerror = giveUp;
    worker.postMessage(job);
  });
}

/** Null until it is ready, and for a language that has no grammar. */
export function useHighlighted(text: string, language: string) {
  const [done, setDone] = useState<Job & { lines: Line[] | null }>();
  useEffect(() => {
    if (!language || text.length > MAX_CHARACTERS) return;
    let isWanted = true;
    queue = queue.then(async () => {
      const lines = isWanted ? await highlight({ text, language }) : null;
      if (isWanted) setDone({ text, language, lines });
    });
    return () => {
      isWanted = false;
    };
  }, [text, language]);
  return done?.text === text && done.language === language ? done.lines : null;
}

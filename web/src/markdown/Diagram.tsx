import { useQuery } from "@tanstack/react-query";

import { t } from "../i18n";
import { useIsDark } from "../shell/theme";
import { CopyButton } from "../ui/Button";
import { Loading } from "../ui/Loaded";
import { CodeBlock } from "./CodeBlock";
import type { DiagramWindow } from "./diagramFrame";

// Below this share of its size a diagram's words are too small to read, so it scrolls instead.
const SMALLEST_SCALE = 0.7;

let frame: Promise<DiagramWindow | null> | undefined;

function openFrame() {
  return new Promise<DiagramWindow | null>((resolve) => {
    const element = Object.assign(document.createElement("iframe"), {
      src: "diagram.html",
      className: "diagram-frame",
      inert: true,
      ariaHidden: "true",
    });
    element.onload = () => {
      // The browser's own error page counts as loaded too, and has no document that may be read.
      const loaded: DiagramWindow | null = element.contentDocument && element.contentWindow;
      if (loaded?.draw) return resolve(loaded);
      element.remove();
      frame = undefined;
      resolve(null);
    };
    document.body.append(element);
  });
}

/** Drawn in a frame of its own and shown as an image, which can neither run, link nor fetch. */
export function Diagram({ text }: { text: string }) {
  const isDark = useIsDark();
  const { data: drawing } = useQuery({
    queryKey: ["diagram", text, isDark],
    queryFn: async () =>
      (await (await (frame ??= openFrame()))?.draw?.(text, isDark).catch(() => null)) ?? null,
    staleTime: ({ state }) => (state.data ? "static" : 0),
  });
  if (drawing === undefined) return <Loading />;
  if (drawing === null) {
    return (
      <>
        <CodeBlock text={text} language="" />
        <small>{t.answer.diagramFailed}</small>
      </>
    );
  }
  return (
    <div className="code-block">
      <div className="diagram" tabIndex={0}>
        <img
          alt={t.answer.diagram(text)}
          src={`data:image/svg+xml,${encodeURIComponent(drawing.svg)}`}
          width={drawing.width || undefined}
          height={drawing.height || undefined}
          style={{ minWidth: drawing.width * SMALLEST_SCALE }}
        />
      </div>
      <CopyButton text={() => text} label={t.answer.copyCode} />
    </div>
  );
}

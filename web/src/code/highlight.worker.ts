import type { RootContent } from "hast";
import { common, createLowlight } from "lowlight";

import type { Job, Line } from "./highlight";

const lowlight = createLowlight(common);

function split(nodes: RootContent[], kind: string, lines: Line[]): Line[] {
  for (const node of nodes) {
    if (node.type === "element") {
      split(node.children, [node.properties.className].flat().join(" "), lines);
    } else if (node.type === "text") {
      node.value.split("\n").forEach((text, index) => {
        if (index) lines.push([]);
        if (text) lines.at(-1)?.push([text, kind]);
      });
    }
  }
  return lines;
}

onmessage = ({ data: { text, language } }: MessageEvent<Job>) => {
  postMessage(
    lowlight.registered(language) ? split(lowlight.highlight(language, text).children, "", [[]]) : null,
  );
};

import mermaid from "mermaid";

export interface Drawing {
  svg: string;
  width: number;
  height: number;
}
export type DiagramWindow = Window & { draw?: typeof draw };

const SETTINGS = {
  securityLevel: "strict",
  startOnLoad: false,
  suppressErrorRendering: true,
  look: "neo",
  htmlLabels: false,
  themeVariables: { useGradient: false },
  fontFamily: "system-ui, sans-serif",
} as const;

let count = 0;

async function draw(text: string, isDark: boolean): Promise<Drawing> {
  const secure = [...Object.keys(SETTINGS), "secure", "maxTextSize", "maxEdges", "themeCSS"];
  mermaid.initialize({ ...SETTINGS, secure, theme: isDark ? "neo-dark" : "neo" });
  const { svg } = await mermaid.render(`diagram${count++}`, text);
  // Mermaid writes HTML, and an image has to be XML.
  const element = new DOMParser().parseFromString(svg, "text/html").querySelector("svg");
  if (!element) throw new Error("Nothing was drawn.");
  const { width, height } = element.viewBox.baseVal;
  return { svg: new XMLSerializer().serializeToString(element), width, height };
}

(window as DiagramWindow).draw = draw;

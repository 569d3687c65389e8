export const guideUrl = (path: string, line?: number) =>
  `/guide/${path.replace(/\.md$/, "")}${line ? `?line=${line}` : ""}`;

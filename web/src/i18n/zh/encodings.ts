import type * as en from "../en/encodings";

export const encodings: typeof en.encodings = {
  label: "编码",
  automatic: "逐个文件自动检测",
  hint: "用于非 Unicode 的文本文件，例如 gb18030 或 cp1252。更改后会重新读取这些文件。",
  ambiguous: "编码不明确",
  readAs: (guess) => `已按推测的 ${guess} 读取。请在来源的设置中指定编码。`,
  warning: (path, guess) =>
    `${path} 的编码不明确，已按 ${guess} 读取，ASCII 以外的符号和文字可能有误。可在来源的设置中指定编码。`,
};

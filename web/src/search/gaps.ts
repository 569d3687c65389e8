import { lookUp, t, translated } from "../i18n";

const words = translated(
  {
    leftOut: (names: string[]) => `Left out, because Quoth’s copy is damaged: ${names.join(", ")}.`,
    sources_damaged: "A source was left out, because Quoth’s copy of it is damaged.",
    history_damaged: "Where a repository’s files could still be read, only its history was left out.",
  },
  {
    leftOut: (names: string[]) => `以下来源在 Quoth 中的副本已损坏，本次未使用：${names.join("、")}。`,
    sources_damaged: "有一个来源在 Quoth 中的副本已损坏，本次未使用。",
    history_damaged: "对于文件仍可读取的仓库，本次仅未使用其历史。",
  },
);

/** Why a search or an answer is less than complete, for one of its `degraded` codes. */
export function gap(code: string, leftOut: string[]) {
  if (code === "sources_damaged" && leftOut.length > 0) return words.leftOut(leftOut);
  if (code === "sources_damaged" || code === "history_damaged") return words[code];
  return lookUp(t.activity.degraded, code) ?? code;
}

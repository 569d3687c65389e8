import { translated } from "../i18n";
import { plural } from "../i18n/plural";
import { number } from "../lib/format";

export const tw = translated(
  {
    contents: "Contents",
    groups: { guides: "About the source", topics: "Topics", files: "Files" },
    outdated: "Out of date",
    take: "Take the tour",
    settings: "Tour settings",
    outline: "Outline",
    outlineHint:
      "Say who the tour is for and what matters. To fix the chapters, give each a line that starts with ##. The next run follows it.",
    fromFile: (path: string) => `${path} in the source steers the tour. An outline here takes its place.`,
    standing: "Rewrite outdated sections after each sync",
    standingHint: "The changed lines are sent to the model without asking, and count as your usage.",
    monthlyCalls: "Calls a month",
    monthlyCredits: "Credits a month",
    usedThisMonth: (calls: number) => `${plural(calls, "call")} so far this month.`,
    what: "What to write",
    parts: { "": "The tour and topic pages", tour: "Only the tour", topics: "Only topic pages" },
    toWrite: (chapters: number, sections: number) =>
      `Tour: up to ${plural(chapters, "chapter")} to write, and ${plural(sections, "section")} to update.`,
    noTools: "This model cannot write the tour: it calls no tools, or its window is too small.",
    unusable: (count: number) => plural(count, "unusable reply", "unusable replies"),
  },
  {
    contents: "目录",
    groups: { guides: "关于此来源", topics: "主题", files: "文件" },
    outdated: "已过期",
    take: "开始导览",
    settings: "导览设置",
    outline: "大纲",
    outlineHint: "写明导览面向谁、重点是什么。如需指定章节，每章写一行，以 ## 开头。下次运行时生效。",
    fromFile: (path) => `导览目前由来源中的 ${path} 指导。在此填写大纲将取代它。`,
    standing: "每次同步后重写过期的小节",
    standingHint: "变动的行会自动发送给模型，并计入你的用量。",
    monthlyCalls: "每月调用次数",
    monthlyCredits: "每月积分",
    usedThisMonth: (calls) => `本月已调用 ${number(calls)} 次。`,
    what: "撰写内容",
    parts: { "": "导览和主题页", tour: "仅导览", topics: "仅主题页" },
    toWrite: (chapters, sections) =>
      `导览：最多撰写 ${number(chapters)} 章，更新 ${number(sections)} 个小节。`,
    noTools: "该模型不调用工具或窗口太小，无法撰写导览。",
    unusable: (count) => `${number(count)} 次回复无法使用`,
  },
);

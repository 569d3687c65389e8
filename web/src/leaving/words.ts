import { translated } from "../i18n";
import { plural } from "../i18n/plural";

const sources = (count: number) => plural(count, "source");

export const words = translated(
  {
    removal: {
      workspace: "They lose access to this workspace at once, and their share links from it end.",
      organisation:
        "They lose access to all of this organisation’s workspaces at once, and their share links end. If it is their only organisation, their tokens end too, and they cannot sign in until invited again.",
    },
    kept: (count: number) =>
      `Theirs alone: ${sources(count)}. Nobody is given access. These are kept until the account is deleted, and theirs again if they return.`,
    erased: (names: string[]) => `Yours alone, and erased with every file: ${names.join(", ")}.`,
    heir: "Hand over to",
    heirHint: "A manager decides who can read each source of a knowledge base, themselves included.",
    automatic: "Someone who can already read all of it",
    inUse: "Others use these knowledge bases, and nobody else manages them:",
    hidden: "A private knowledge base",
    sources,
    goesTo: (name: string) => `${name} will manage it`,
    waits: "Will wait for a workspace admin to name a manager",
    unmanaged: "Knowledge bases without a manager",
    unmanagedHint: "People still use these, but their managers have left.",
    handOver: "Hand over",
    choose: "Choose someone…",
  },
  {
    removal: {
      workspace: "对方将立即失去此工作区的访问权限，其在此创建的分享链接随之失效。",
      organisation:
        "对方将立即失去此组织所有工作区的访问权限，其分享链接随之失效。如果这是对方唯一的组织，其令牌也会失效，且在再次受邀前无法登录。",
    },
    kept: (count) =>
      `仅属于对方的来源：${count} 个。不会向任何人开放；保留至账号被删除，对方重新加入后可继续使用。`,
    erased: (names) => `以下来源仅属于你，将连同所有文件一并删除：${names.join("、")}。`,
    heir: "移交给",
    heirHint: "管理者可以决定谁能阅读知识库中的每个来源，包括其本人。",
    automatic: "已能阅读其全部内容的人",
    inUse: "以下知识库仍有他人在使用，且没有其他管理者：",
    hidden: "一个私有知识库",
    sources: (count) => `${count} 个来源`,
    goesTo: (name) => `将由 ${name} 管理`,
    waits: "将等待工作区管理员指定管理者",
    unmanaged: "没有管理者的知识库",
    unmanagedHint: "仍有人在使用这些知识库，但其管理者已离开。",
    handOver: "移交",
    choose: "请选择…",
  },
);

import type { Messages } from "..";

export const spending: Messages["spending"] = {
  worth: (money) => `1 积分等于 ${money}。`,
  about: (amount) => `约 ${amount}`,
  estimated: "估算值",
  partlyEstimated: "含估算值",
  estimates: (calls) => `其中 ${calls} 次调用为估算值：未收到 token 计数，例如回答被中途停止。`,
  deletedPeople: "已删除的账号",
  low: (left) => `你可用的积分只剩 ${left}，此模型的回答可能较简短。`,
};

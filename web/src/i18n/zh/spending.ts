import type { Messages } from "..";

export const spending: Messages["spending"] = {
  worth: (money) => `1 积分等于 ${money}。`,
  about: (amount) => `约 ${amount}`,
  estimated: "估算值",
  partlyEstimated: "含估算值",
  estimates: (calls) => `其中 ${calls} 次调用为估算值：未收到 token 计数，例如回答被中途停止。`,
  deletedPeople: "已删除的账号",
  short: (left, model, needed) => `你可用的积分为 ${left}，而 ${model} 至少需要 ${needed}。`,
  stopped: "限额为 0 时，未设价格的模型也不可用。",
  low: (left) => `你可用的积分只剩 ${left}，此模型的回答可能较简短。`,
};

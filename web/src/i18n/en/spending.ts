export const spending = {
  worth: (money: string) => `A credit is worth ${money}.`,
  about: (amount: string) => `about ${amount}`,
  estimated: "estimated",
  partlyEstimated: "partly estimated",
  estimates: (calls: number) =>
    `${calls === 1 ? "One call is" : `${calls} calls are`} estimated: no token counts came, as when an answer is stopped.`,
  deletedPeople: "Deleted accounts",
  short: (left: string, model: string, needed: string) =>
    `You can use ${left} credits, and ${model} needs at least ${needed}.`,
  stopped: "A limit of 0 also stops a model that has no price.",
  low: (left: string) =>
    `Only ${left} credits are left for you to use, so this model’s answers may be brief.`,
};

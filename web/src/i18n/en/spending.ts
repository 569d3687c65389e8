export const spending = {
  worth: (money: string) => `A credit is worth ${money}.`,
  about: (amount: string) => `about ${amount}`,
  estimated: "estimated",
  partlyEstimated: "partly estimated",
  estimates: (calls: number) =>
    `${calls === 1 ? "One call is" : `${calls} calls are`} estimated: no token counts came, as when an answer is stopped.`,
  deletedPeople: "Deleted accounts",
  low: (left: string) =>
    `Only ${left} credits are left for you to use, so this model’s answers may be brief.`,
};

import { api } from "../api/client";
import { useAction } from "../api/queries";
import type { Schemas } from "../api/types";
import { leaveFor, startSignOn } from "../entry/signOn";

export type HostAccount = Schemas["HostAccount"];

export const hostName = (url: string) => url.replace(/^https?:\/\//, "");

/** Sends the person to sign in at the host, and afterwards back to this page. */
export function useLinking() {
  return useAction(
    async ({ host, way }: HostAccount) =>
      way === "sign_on" ? startSignOn() : leaveFor((await api("start_linking", { body: { host } })).url),
    { refreshes: false },
  );
}

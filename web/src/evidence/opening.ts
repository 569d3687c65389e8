import { useQuery } from "@tanstack/react-query";
import { createContext } from "react";

import { api } from "../api/client";
import { UNCACHED } from "../api/queries";

/** Where a page's markers lead: to one's own citations, or to the evidence of a share. */
export type Origin = { workspace_id: string } | { share_id: string };
export interface Target {
  id: string;
  marker: number;
  view?: "cited" | "changes";
}

export const Opener = createContext<{ origin: Origin; open: (target: Target) => void } | null>(null);
export const OpenId = createContext<string | undefined>(undefined);

const RECHECK_MS = 5000;

/** Asked again and again while it is shown, so that it goes when the reader's access does. */
export function useEvidence(origin: Origin, id: string) {
  return useQuery({
    queryKey: ["evidence", origin, id],
    queryFn: ({ signal }) =>
      "share_id" in origin
        ? api("open_share_evidence", { ...origin, marker: Number(id) }, signal)
        : api("open_citation", { ...origin, citation_id: id }, signal),
    refetchInterval: RECHECK_MS,
    ...UNCACHED,
  });
}

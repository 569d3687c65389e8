import { replaceEqualDeep } from "@tanstack/react-query";

import { isRefusal } from "../api/client";
import { queries, refresh, UNCACHED, useApi } from "../api/queries";
import type { Schemas, Turn } from "../api/types";
import { useWorkspace } from "../shell/session";
import { isActive } from "./turns";

export type Live = Schemas["ShownLive"];

// No event tells of a lost right, so claims go from the screen when this finds that they may no longer be shown.
const RECHECK_MS = 1500;

/** A running turn's steps and verified claims. The server forgets them when it ends, and this keeps the last claims. */
export function useLive(turn: Turn): Live | undefined {
  const { workspace_id } = useWorkspace();
  const { data, error } = useApi(
    "get_live_turn",
    { workspace_id, turn_id: turn.id },
    { enabled: isActive(turn), refetchInterval: RECHECK_MS, structuralSharing: keepingClaims, ...UNCACHED },
  );
  return isRefusal(error) ? undefined : data;
}

function keepingClaims(previous: unknown, next: unknown) {
  const [before, now] = [previous as Live | undefined, next as Live];
  return replaceEqualDeep(before, before && !isActive(now) ? { ...before, status: now.status } : now);
}

/** A turn that is queued again starts from nothing. */
export function liveChanged(turn_id: string, status?: Turn["status"]) {
  void (status === "queued"
    ? queries.resetQueries({ queryKey: ["get_live_turn", { turn_id }] })
    : refresh("get_live_turn", { turn_id }));
}

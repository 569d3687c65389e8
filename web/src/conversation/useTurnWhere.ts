import { useSyncExternalStore } from "react";

import { queries } from "../api/queries";
import type { Turn } from "../api/types";
import { useWorkspace } from "../shell/session";

/** The id of the first or last turn of which something holds now, rather than when it was listed. */
export function useTurnWhere(turns: Turn[], end: "first" | "last", holds: (turn: Turn) => boolean) {
  const { workspace_id } = useWorkspace();
  const holdsNow = (turn: Turn) =>
    holds(queries.getQueryData<Turn>(["get_turn", { workspace_id, turn_id: turn.id }]) ?? turn);
  return useSyncExternalStore(
    subscribe,
    () => (end === "first" ? turns.find(holdsNow) : turns.findLast(holdsNow))?.id,
  );
}

const subscribe = (changed: () => void) =>
  queries.getQueryCache().subscribe((event) => {
    if (event.type === "updated" && event.action.type === "success") changed();
  });

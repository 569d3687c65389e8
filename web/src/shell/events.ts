import { useEffect, useState } from "react";

import { urlOf } from "../api/client";
import { ME, queries, refresh } from "../api/queries";
import type { Turn } from "../api/types";
import { liveChanged } from "../conversation/live";
import { catchUpTurns, isActive, turnChanged } from "../conversation/turns";
import { useIsPageVisible } from "../lib/hooks";

const LONGEST_WAIT_MS = 10_000;

function refreshLists() {
  for (const name of ["list_conversations", "get_conversation", "list_inbox"] as const) void refresh(name);
}

/** Keeps what is on screen current, and says whether it can. Each event leads to a fetch. */
export function useEvents(workspace_id?: string) {
  const [isConnected, setConnected] = useState(true);
  // Over HTTP/1.1 a browser has six connections for all its tabs, so a hidden tab gives up its own.
  const isVisible = useIsPageVisible();

  useEffect(() => {
    if (!workspace_id || !isVisible) return;
    let stream: EventSource;
    let timer: number | undefined;
    let failures = 0;

    const connect = () => {
      stream = new EventSource(urlOf("stream_events", { workspace_id }));
      const catchUp = () => {
        failures = 0;
        setConnected(true);
        refreshLists();
        catchUpTurns();
        void refresh("get_live_turn");
      };
      for (const name of ["ready", "reset"]) stream.addEventListener(name, catchUp);
      stream.addEventListener("turn.updated", (event: MessageEvent<string>) => {
        const turn = JSON.parse(event.data) as Pick<Turn, "status" | "conversation_id"> & { turn_id: string };
        turnChanged(turn.conversation_id, turn.turn_id);
        liveChanged(turn.turn_id, turn.status);
        if (turn.status === "queued" || !isActive(turn)) refreshLists();
      });
      for (const name of ["turn.claim", "turn.withdrawn"]) {
        stream.addEventListener(name, (event: MessageEvent<string>) =>
          liveChanged((JSON.parse(event.data) as { turn_id: string }).turn_id),
        );
      }
      for (const name of ["conversation.updated", "conversation.deleted", "inbox.updated"]) {
        stream.addEventListener(name, refreshLists);
      }
      // EventSource would give up for good on a proxy's error page, so reconnecting is done here.
      stream.onerror = () => {
        stream.close();
        setConnected(failures < 1);
        void queries.invalidateQueries({ queryKey: ME }, { cancelRefetch: false });
        timer = setTimeout(connect, Math.min(500 * 2 ** failures++, LONGEST_WAIT_MS));
      };
    };

    connect();
    return () => {
      clearTimeout(timer);
      stream.close();
    };
  }, [workspace_id, isVisible]);

  return isConnected;
}

import { useApi } from "../api/queries";
import type { Source } from "../api/types";
import { useWorkspace } from "../shell/session";

export const isBusy = (source: Source) => source.work !== null;
export const pollWhileBusy = (sources: Source[] = []) => (sources.some(isBusy) ? 1000 : 30_000);

export function useSources() {
  const { workspace_id } = useWorkspace();
  return useApi(
    "list_sources",
    { workspace_id },
    { refetchInterval: ({ state }) => pollWhileBusy(state.data) },
  );
}

export function useSource(source_id: string) {
  const { workspace_id } = useWorkspace();
  return useApi(
    "get_source",
    { workspace_id, source_id },
    { refetchInterval: ({ state }) => pollWhileBusy(state.data && [state.data]) },
  );
}

/** Known only to those who may edit it. */
export const isRemote = ({ kind, settings }: Source) =>
  kind === "git" && /:\/\/|@.+:/.test(settings?.location ?? "");

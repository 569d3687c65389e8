import { useApi } from "../api/queries";
import type { Source } from "../api/types";
import { useWorkspace } from "../shell/session";

export const isBusy = (source: Source) => source.work !== null;
// A long list is fetched less often.
export const pollWhileBusy = (sources: Source[] = []) =>
  sources.some(isBusy) ? Math.min(Math.max(1000, sources.length * 10), 15_000) : 30_000;

const repositoryOf = ({ connection_id, repository_id }: Source) => `${connection_id} ${repository_id}`;
export const isSameRepository = (a: Source, b: Source) => repositoryOf(a) === repositoryOf(b);

/** A repository stands for its issues and pull requests too, except to someone who sees only those. */
function withoutParts(sources: Source[]) {
  const withCode = new Set(sources.filter(({ part }) => part === "code").map(repositoryOf));
  return sources.filter((source) => source.part === "code" || !withCode.has(repositoryOf(source)));
}

export function useSources({ everyPart = false } = {}) {
  const { workspace_id } = useWorkspace();
  return useApi(
    "list_sources",
    { workspace_id },
    {
      refetchInterval: ({ state }) => pollWhileBusy(state.data),
      select: everyPart ? undefined : withoutParts,
    },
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

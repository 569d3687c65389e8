import {
  MutationCache,
  QueryCache,
  QueryClient,
  useMutation,
  useQuery,
  type UseQueryOptions,
} from "@tanstack/react-query";

import { showError } from "../ui/Toasts";
import { api, ApiError, type Input, isRefusal, type Operation, type Output } from "./client";

export const ME = ["me"];

function noticeSignOut(error: Error) {
  if (error instanceof ApiError && ["unauthenticated", "csrf"].includes(error.problem.code)) {
    void queries.invalidateQueries({ queryKey: ME }, { cancelRefetch: false });
  }
}

export const queries = new QueryClient({
  queryCache: new QueryCache({ onError: noticeSignOut }),
  mutationCache: new MutationCache({ onError: noticeSignOut }),
  defaultOptions: {
    // The server is often on this very machine, so the browser's idea of being offline means nothing.
    queries: { networkMode: "always", retry: (count, error) => count < 2 && !isRefusal(error) },
    mutations: { networkMode: "always" },
  },
});

/** For sources' text, which is never shown from memory: access may have ended meanwhile. */
export const UNCACHED = { gcTime: 0 };

export function useApi<Name extends Operation>(
  name: Name,
  input: Input<Name>,
  options?: Omit<UseQueryOptions<Output<Name>>, "queryKey" | "queryFn">,
) {
  return useQuery<Output<Name>>({
    queryKey: [name, input],
    queryFn: ({ signal }) => api(name, input, signal),
    ...options,
  });
}

export async function refresh<Name extends Operation>(name: Name, input: Partial<Input<Name>> = {}) {
  const filter = { queryKey: [name, input] };
  // A first fetch that is under way would otherwise be kept, though it may predate the change.
  await queries.cancelQueries(filter);
  await queries.invalidateQueries(filter);
}

const REFRESHED_ONE_BY_ONE: unknown[] = ["get_turn", "list_turns"] satisfies Operation[];

/** A change. Afterwards what is on screen is fetched again; a failure is a toast unless `inline`. */
export function useAction<Argument = void, Result = unknown>(
  run: (argument: Argument) => Promise<Result>,
  { inline = false, refreshes = true } = {},
) {
  return useMutation({
    mutationFn: run,
    gcTime: 0,
    onError: (error) => {
      if (!inline) showError(error);
    },
    onSuccess: () => {
      if (!refreshes) return;
      void queries.invalidateQueries({
        predicate: ({ queryKey }) => !REFRESHED_ONE_BY_ONE.includes(queryKey[0]),
      });
    },
  });
}

import { useQuery } from "@tanstack/react-query";
import { createContext, useContext } from "react";

import { api, ApiError, setCsrfToken } from "../api/client";
import { ME, queries } from "../api/queries";
import type { Schemas } from "../api/types";

export type Operator = Schemas["OperatorMe"];
export type Role = Operator["role"];

// Below the member's key, so that it too is fetched again when a request finds the sign-in ended.
const KEY = [...ME, "operator"];
const ROLES: Role[] = ["viewer", "support", "admin"];

async function fetchOperator(hadCookie: boolean): Promise<Operator | null> {
  const before = queries.getQueryData<Operator | null>(KEY);
  if (!before && (before === null || !hadCookie)) return null;
  const me = await api("get_operator_me", {}).catch((error: unknown) => {
    if (error instanceof ApiError && error.status === 401) return null;
    throw error;
  });
  setCsrfToken(me?.csrf_token ?? null);
  return me;
}

export const useOperatorSession = (hadCookie: boolean) =>
  useQuery({ queryKey: KEY, queryFn: () => fetchOperator(hadCookie), staleTime: 5000 });

export function signedIn(me: Operator) {
  setCsrfToken(me.csrf_token);
  queries.removeQueries({ type: "inactive" });
  queries.setQueryData(KEY, me);
}

export async function signOut() {
  await api("sign_operator_out", {});
  // A fresh page holds nothing of theirs in memory.
  location.reload();
}

export const CurrentOperator = createContext<Operator | null>(null);

export const holds = (me: Operator | null, role: Role) =>
  me !== null && ROLES.indexOf(me.role) >= ROLES.indexOf(role);

/** Only hides what the server would refuse. */
export const useHolds = (role: Role) => holds(useContext(CurrentOperator), role);

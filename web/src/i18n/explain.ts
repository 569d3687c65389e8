import { ApiError } from "../api/client";
import type { Problem } from "../api/types";
import { language, lookUp, t } from ".";

const SPEAKS_TO_PROGRAMMERS = /`quoth |(^|\s)--[a-z]|openapi\.json|QUOTH_/;
const SAYS_ALL = ["host_not_allowed", "host_access_lapsed"];

export interface Explanation {
  cause: string;
  remedy: string;
  /** The server's own words, where they say more than the catalogue can. */
  detail?: string;
}

export function explain(error: Problem | Error): Explanation {
  const problem = error instanceof ApiError ? error.problem : error;
  if (problem instanceof Error) return t.problems.internal_error;
  const known = lookUp(t.problems, problem.code);
  // Of a host or site, only the server can say which address, scope or limit it is.
  const isOfHost =
    /^(host|site)_/.test(problem.code) && problem.message !== "" && !SAYS_ALL.includes(problem.code);
  const remedy = SPEAKS_TO_PROGRAMMERS.test(problem.remedy) ? "" : problem.remedy;
  if (known && !isOfHost) return known;
  if (language === "en") return { cause: problem.message, remedy: remedy || (known?.remedy ?? "") };
  return {
    ...(known ?? lookUp(t.broadProblems, problem.code) ?? t.broadProblems.error),
    detail: isOfHost ? `${problem.message} ${remedy}` : problem.message,
  };
}

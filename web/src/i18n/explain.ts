import { ApiError } from "../api/client";
import type { Problem } from "../api/types";
import { language, lookUp, t } from ".";

const SPEAKS_TO_PROGRAMMERS = /`quoth |(^|\s)--[a-z]|openapi\.json|QUOTH_/;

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
  if (known) return known;
  if (language === "en") {
    return {
      cause: problem.message,
      remedy: SPEAKS_TO_PROGRAMMERS.test(problem.remedy) ? "" : problem.remedy,
    };
  }
  return { ...(lookUp(t.broadProblems, problem.code) ?? t.broadProblems.error), detail: problem.message };
}

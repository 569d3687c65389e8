import { useEffect } from "react";
import { Link } from "react-router";

import { refresh, useApi } from "../api/queries";
import type { Problem, Schemas } from "../api/types";
import { t } from "../i18n";
import { credits, creditWorth } from "../lib/format";
import { useWorkspace } from "../shell/session";
import { Notice, ProblemNotice } from "../ui/Notice";

/** While something stands in the way, it is checked often enough that the way clears by itself. */
export function usePolicy() {
  const { workspace_id } = useWorkspace();
  return useApi(
    "get_qa_policy",
    { workspace_id },
    { refetchInterval: ({ state }) => (state.data?.reason ? 2000 : 60_000) },
  );
}

/** With no source, one can still ask about Quoth itself, or have something remembered. */
const NO_SOURCE = ["scope_empty", "account_not_linked", "host_access_lapsed"];
export const blocks = (problem?: Problem | null) => Boolean(problem && !NO_SOURCE.includes(problem.code));

/** Warns before a question is asked that credits are running out for its model. */
export function LowCredits({ policy, model }: { policy: Schemas["QaPolicy"]; model: string }) {
  const left = policy.models.find(({ name }) => name === model)?.credits_left;
  const isLow = Boolean(left);
  // An answer has often just spent some of the figure.
  useEffect(() => {
    if (isLow) void refresh("get_qa_policy");
  }, [isLow]);
  if (!left) return null;
  return <Notice tone="warning">{`${t.spending.low(credits(left))} ${creditWorth(policy.currency)}`}</Notice>;
}

export function Blocker({ problem }: { problem: Problem }) {
  const { home, isOrganisationAdmin } = useWorkspace();
  const [page, label] =
    problem.code === "scope_empty"
      ? ["sources", t.nav.sources]
      : problem.code === "organisation_disabled" && isOrganisationAdmin
        ? ["organisation", t.common.settings]
        : [];
  const action = page && (
    <Link className="button plain" to={`${home}/${page}`}>
      {label}
    </Link>
  );
  return <ProblemNotice tone="warning" problem={problem} action={action} />;
}

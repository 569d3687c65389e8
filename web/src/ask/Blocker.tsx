import { Link } from "react-router";

import { useApi } from "../api/queries";
import type { Problem } from "../api/types";
import { t } from "../i18n";
import { useWorkspace } from "../shell/session";
import { ProblemNotice } from "../ui/Notice";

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
export const blocks = (problem?: Problem | null) => Boolean(problem) && problem?.code !== "scope_empty";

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

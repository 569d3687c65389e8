import { ChevronDown, GitBranch } from "lucide-react";
import { useNavigate } from "react-router";

import { useApi } from "../api/queries";
import type { Spot } from "../evidence/place";
import { refLabel } from "../evidence/Revision";
import { t } from "../i18n";
import { dotted, shortRevision } from "../lib/format";
import { Button } from "../ui/Button";
import { Menu, MenuChoices } from "../ui/Menu";
import type { At } from "./at";

const MAX_LISTED = 200;
const PRESENT = "present";

export function RefPicker({
  at,
  named,
  present,
  urlOf,
}: {
  at: At;
  named: string | null;
  present: string;
  urlOf: (spot: Spot) => string;
}) {
  const navigate = useNavigate();
  const refs = useApi("list_refs", { workspace_id: at.workspace_id, source_id: at.source_id }).data;
  const byName = (a: string, b: string) => a.localeCompare(b, "en", { numeric: true });
  const groups = [
    { kind: "branch", label: t.browse.branches, commits: refs?.branches ?? {}, order: byName },
    {
      kind: "tag",
      label: t.browse.tags,
      commits: refs?.tags ?? {},
      order: (a: string, b: string) => byName(b, a),
    },
  ];
  const trigger = (
    <Button icon={GitBranch} title={t.sources.revision}>
      <span className="clip">{dotted(refLabel(named), shortRevision(at.revision ?? present))}</span>
      <ChevronDown aria-hidden />
    </Button>
  );
  return (
    <Menu trigger={trigger}>
      <MenuChoices
        label={t.sources.revision}
        value={!named && (at.revision ?? present) === present ? PRESENT : ""}
        choices={[{ value: PRESENT, label: t.browse.present }]}
        onChange={() => navigate(urlOf({ revision: null, ref: null }))}
      />
      {groups.map(({ kind, label, commits, order }) => {
        const names = Object.keys(commits).sort(order).slice(0, MAX_LISTED);
        return (
          names.length > 0 && (
            <MenuChoices
              key={kind}
              label={label}
              value={named ?? ""}
              choices={names.map((name) => ({ value: `${kind}:${name}`, label: name }))}
              onChange={(ref) => navigate(urlOf({ ref, revision: commits[ref.slice(kind.length + 1)] }))}
            />
          )
        );
      })}
    </Menu>
  );
}

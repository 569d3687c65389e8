import { ChevronDown, GitBranch, Search } from "lucide-react";
import { useState } from "react";
import { useNavigate } from "react-router";

import { useApi } from "../api/queries";
import type { Spot } from "../evidence/place";
import { refLabel } from "../evidence/Revision";
import { t } from "../i18n";
import { dotted, shortRevision } from "../lib/format";
import { Button } from "../ui/Button";
import { Field } from "../ui/Form";
import { Menu, MenuChoices, MenuItem } from "../ui/Menu";
import { FormModal } from "../ui/Modal";
import type { At } from "./at";

const MAX_LISTED = 200;
const PRESENT = "present";
const COMMIT_ID = /^(?:[\da-f]{40}|[\da-f]{64})$/i;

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
  const [isTyping, setTyping] = useState(false);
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
  const spotOf = (typed: string): Spot | undefined => {
    const name = typed.trim();
    if (COMMIT_ID.test(name)) return { ref: null, revision: name.toLowerCase() };
    const group = groups.find(({ commits }) => Object.hasOwn(commits, name));
    return group && { ref: `${group.kind}:${name}`, revision: group.commits[name] };
  };
  const trigger = (
    <Button icon={GitBranch} title={t.sources.revision}>
      <span className="clip">{dotted(refLabel(named), shortRevision(at.revision ?? present))}</span>
      <ChevronDown aria-hidden />
    </Button>
  );
  return (
    <>
      <Menu trigger={trigger}>
        <MenuItem icon={Search} onSelect={() => setTyping(true)}>
          {t.browse.byName}
        </MenuItem>
        <MenuChoices
          label={t.sources.revision}
          value={!named && (at.revision ?? present) === present ? PRESENT : ""}
          choices={[{ value: PRESENT, label: t.browse.present }]}
          onChange={() => navigate(urlOf({ revision: null, ref: null }))}
        />
        {groups.map(({ kind, label, commits, order }) => {
          const all = Object.keys(commits);
          const names = all.toSorted(order).slice(0, MAX_LISTED);
          return (
            names.length > 0 && (
              <MenuChoices
                key={kind}
                label={dotted(label, all.length > MAX_LISTED && t.browse.listed(MAX_LISTED, all.length))}
                value={named ?? ""}
                choices={names.map((name) => ({ value: `${kind}:${name}`, label: name }))}
                onChange={(ref) => navigate(urlOf({ ref, revision: commits[ref.slice(kind.length + 1)] }))}
              />
            )
          );
        })}
      </Menu>
      {isTyping && (
        <FormModal
          title={t.browse.byName}
          submit={t.browse.open}
          refreshes={false}
          action={async ({ text }) => navigate(urlOf(spotOf(text("name")) ?? {}))}
          onClose={() => setTyping(false)}
        >
          <Field
            label={t.browse.refName}
            name="name"
            required
            autoCapitalize="none"
            onChange={({ target }) =>
              target.setCustomValidity(spotOf(target.value) ? "" : t.browse.unknownRef)
            }
          />
        </FormModal>
      )}
    </>
  );
}

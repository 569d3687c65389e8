import { Library, Users } from "lucide-react";
import { type ReactNode, useState } from "react";

import { useAction, useApi } from "../api/queries";
import type { Holder } from "../api/types";
import { t } from "../i18n";
import { useWorkspace } from "../shell/session";
import { Button } from "../ui/Button";
import { Avatar, Item } from "../ui/Page";
import { baseName } from "./names";

export interface Named extends Holder {
  name: string;
  hint?: string | null;
}

/** Everyone and everything in the workspace that can be given access. */
export function useHolders(): Named[] {
  const { workspace_id } = useWorkspace();
  const people = useApi("list_members", { workspace_id }).data ?? [];
  const groups = useApi("list_groups", { workspace_id }).data ?? [];
  const bases = useApi("list_knowledge_bases", { workspace_id }).data ?? [];
  return [
    ...bases.map((base) => ({
      kind: "knowledge_base" as const,
      id: base.id,
      name: baseName(base),
      hint: base.personal ? null : t.access.everyoneThere,
    })),
    ...groups.map(({ id, name, member_ids }) => ({
      kind: "group" as const,
      id,
      name,
      hint: t.common.people(member_ids.length),
    })),
    ...people.map(({ id, name, email }) => ({ kind: "person" as const, id, name, hint: email })),
  ];
}

export const nameOf = (holders: Named[], holder: Holder): Named =>
  holders.find(({ id }) => id === holder.id) ?? { ...holder, name: t.access.hidden };

export function HolderItem({ holder, children }: { holder: Named; children: ReactNode }) {
  const lead =
    holder.kind === "person" ? (
      <Avatar name={holder.name} />
    ) : (
      <span className="avatar">
        {holder.kind === "group" ? <Users aria-hidden /> : <Library aria-hidden />}
      </span>
    );
  return (
    <Item lead={lead} title={holder.name} hint={holder.hint}>
      {children}
    </Item>
  );
}

export function AddHolder({
  label,
  from,
  add,
  children,
}: {
  label: string;
  from: Named[];
  add: (holder: Named) => Promise<unknown>;
  children?: ReactNode;
}) {
  const [id, setId] = useState("");
  const adding = useAction(add);
  const chosen = from.find((holder) => holder.id === id);
  if (from.length === 0) return null;
  return (
    <div className="item wrap">
      <select
        className="grow"
        aria-label={label}
        value={chosen?.id ?? ""}
        onChange={(event) => setId(event.target.value)}
      >
        <option value="">{label}</option>
        {Object.entries(t.access.holderKinds).map(([kind, title]) => {
          const ofKind = from.filter((holder) => holder.kind === kind);
          return (
            ofKind.length > 0 && (
              <optgroup key={kind} label={title}>
                {ofKind.map((holder) => (
                  <option key={holder.id} value={holder.id}>
                    {kind === "person" && holder.hint ? `${holder.name} (${holder.hint})` : holder.name}
                  </option>
                ))}
              </optgroup>
            )
          );
        })}
      </select>
      {children}
      <Button disabled={!chosen} busy={adding.isPending} onClick={() => chosen && adding.mutate(chosen)}>
        {t.common.add}
      </Button>
    </div>
  );
}

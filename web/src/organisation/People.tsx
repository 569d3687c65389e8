import { Coins, Trash2, UserCheck, UserX } from "lucide-react";
import { useState } from "react";

import { api } from "../api/client";
import { useAction, useApi } from "../api/queries";
import type { Schemas } from "../api/types";
import { t } from "../i18n";
import { credits, dotted } from "../lib/format";
import { Button } from "../ui/Button";
import { Field, Options, type Values } from "../ui/Form";
import { Loaded } from "../ui/Loaded";
import { Menu, MenuItem } from "../ui/Menu";
import { FormModal } from "../ui/Modal";
import { Avatar, Item } from "../ui/Page";

type Person = Schemas["Member"];
type Open = { kind: "limit"; person?: Person } | { kind: "deactivate" | "remove"; person: Person };

export function People(at: { organisation_id: string }) {
  const words = t.organisation;
  const funds = useApi("get_credits", at).data;
  const [open, setOpen] = useState<Open>();
  const close = () => setOpen(undefined);
  const update = ({ id, ...body }: Schemas["MemberChange"] & { id: string }) =>
    api("update_organisation_member", { ...at, person_id: id, body });
  const updating = useAction(update);
  const limitOf = (person?: Person) =>
    (person ? funds?.monthly_limits[person.id] : funds?.monthly_limit) ?? "";
  const describeLimit = (person?: Person) => limitOf(person) && words.perMonth(credits(limitOf(person)));
  const setLimit = ({ text }: Values) => {
    const body = { credits: text("credits") || null };
    return open?.person
      ? api("set_monthly_limit", { ...at, person_id: open.person.id, body })
      : api("set_default_monthly_limit", { ...at, body });
  };

  return (
    <>
      <div className="card">
        <Item lead={<Coins aria-hidden />} title={words.defaultLimit} hint={describeLimit() || words.noLimit}>
          <Button onClick={() => setOpen({ kind: "limit" })}>{t.common.edit}</Button>
        </Item>
      </div>
      <Loaded query={useApi("list_organisation_members", at)}>
        {(people) => (
          <div className="card">
            {people.map((person) => (
              <Item
                key={person.id}
                lead={<Avatar name={person.name} />}
                title={person.name}
                hint={dotted(person.email, describeLimit(person), !person.active && t.members.deactivated)}
              >
                <select
                  aria-label={t.access.roleOf(person.name)}
                  value={person.role}
                  onChange={(event) =>
                    updating.mutate({ id: person.id, role: event.target.value as "admin" | "member" })
                  }
                >
                  <Options labels={t.members.roles} />
                </select>
                <Menu label={t.common.editNamed(person.name)}>
                  <MenuItem icon={Coins} onSelect={() => setOpen({ kind: "limit", person })}>
                    {words.monthlyLimit}
                  </MenuItem>
                  {person.active ? (
                    <MenuItem icon={UserX} onSelect={() => setOpen({ kind: "deactivate", person })}>
                      {words.deactivate}
                    </MenuItem>
                  ) : (
                    <MenuItem
                      icon={UserCheck}
                      onSelect={() => updating.mutate({ id: person.id, active: true })}
                    >
                      {words.reactivate}
                    </MenuItem>
                  )}
                  <MenuItem icon={Trash2} danger onSelect={() => setOpen({ kind: "remove", person })}>
                    {t.common.remove}
                  </MenuItem>
                </Menu>
              </Item>
            ))}
          </div>
        )}
      </Loaded>
      {open?.kind === "limit" && (
        <FormModal
          title={open.person?.name ?? words.defaultLimit}
          submit={t.common.save}
          action={setLimit}
          onClose={close}
        >
          <Field
            label={words.monthlyLimit}
            hint={words.limitHint}
            name="credits"
            type="number"
            min={0}
            step="any"
            defaultValue={limitOf(open.person)}
          />
        </FormModal>
      )}
      {open?.kind === "deactivate" && (
        <FormModal
          title={open.person.name}
          description={words.deactivateHint}
          submit={words.deactivate}
          danger
          action={() => update({ id: open.person.id, active: false })}
          onClose={close}
        />
      )}
      {open?.kind === "remove" && (
        <FormModal
          title={t.common.removeNamed(open.person.name)}
          description={words.removeHint}
          submit={t.common.remove}
          danger
          action={() => api("remove_organisation_member", { ...at, person_id: open.person.id })}
          onClose={close}
        />
      )}
    </>
  );
}

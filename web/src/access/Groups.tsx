import { Pencil, Plus, Trash2 } from "lucide-react";
import { useState } from "react";

import { words } from "../account/words";
import { api } from "../api/client";
import { useApi } from "../api/queries";
import type { Schemas } from "../api/types";
import { t } from "../i18n";
import { useWorkspace } from "../shell/session";
import { Button, IconButton } from "../ui/Button";
import { Checkbox, Field, type Values } from "../ui/Form";
import { FormModal } from "../ui/Modal";
import { Item, Section } from "../ui/Page";

type Group = Schemas["GroupInfo"];

export function Groups({ people }: { people: Schemas["Member"][] }) {
  const { workspace_id, isAdmin } = useWorkspace();
  const groups = useApi("list_groups", { workspace_id }).data;
  const [editing, setEditing] = useState<{ group?: Group }>();
  const [doomed, setDoomed] = useState<Group>();

  const save = async ({ text, all }: Values) => {
    const body = { name: text("name").trim() };
    const group = editing?.group ?? (await api("create_group", { workspace_id, body }));
    // Should a later step fail, trying again must not make a second group.
    setEditing({ group });
    const at = { workspace_id, group_id: group.id };
    if (group.name !== body.name) await api("rename_group", { ...at, body });
    for (const { id } of people) {
      const isWanted = all("member").includes(id);
      if (isWanted !== group.member_ids.includes(id))
        await api(isWanted ? "add_group_member" : "remove_group_member", { ...at, person_id: id });
    }
  };
  const create = (
    <Button icon={Plus} onClick={() => setEditing({})}>
      {t.members.newGroup}
    </Button>
  );

  return (
    <Section title={t.members.groups} hint={t.members.groupsHint} action={isAdmin && create}>
      <div className="card">
        {groups?.map((group) => (
          <Item
            key={group.id}
            title={group.name}
            hint={
              people
                .flatMap(({ id, name }) =>
                  group.lapsed_ids.includes(id)
                    ? words.lapsed(name)
                    : group.member_ids.includes(id)
                      ? name
                      : [],
                )
                .join(", ") || t.common.people(0)
            }
          >
            {isAdmin && (
              <IconButton
                icon={Pencil}
                label={t.common.editNamed(group.name)}
                onClick={() => setEditing({ group })}
              />
            )}
            {isAdmin && (
              <IconButton
                icon={Trash2}
                label={t.common.removeNamed(group.name)}
                onClick={() => setDoomed(group)}
              />
            )}
          </Item>
        ))}
        {!groups?.length && <p className="item muted">{t.members.noGroups}</p>}
      </div>
      {editing && (
        <FormModal
          title={editing.group?.name ?? t.members.newGroup}
          submit={t.common.save}
          action={save}
          onClose={() => setEditing(undefined)}
        >
          <Field
            label={t.common.name}
            name="name"
            defaultValue={editing.group?.name}
            maxLength={100}
            required
          />
          <fieldset className="two-columns">
            <legend>{t.nav.members}</legend>
            {people.map(({ id, name, email }) => (
              <Checkbox
                key={id}
                name="member"
                value={id}
                label={name}
                hint={email ?? undefined}
                defaultChecked={editing.group?.member_ids.includes(id)}
              />
            ))}
          </fieldset>
        </FormModal>
      )}
      {doomed && (
        <FormModal
          title={t.common.deleteNamed(doomed.name)}
          description={t.members.deleteGroupHint}
          submit={t.common.delete}
          danger
          action={() => api("delete_group", { workspace_id, group_id: doomed.id })}
          onClose={() => setDoomed(undefined)}
        />
      )}
    </Section>
  );
}

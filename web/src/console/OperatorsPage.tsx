import { LifeBuoy, UserCheck, UserX } from "lucide-react";
import { useContext, useState } from "react";

import { useAction, useApi } from "../api/queries";
import type { Schemas } from "../api/types";
import { t } from "../i18n";
import { Field, Options, SelectField, type Values } from "../ui/Form";
import { Loaded } from "../ui/Loaded";
import { Menu, MenuItem } from "../ui/Menu";
import { FormModal } from "../ui/Modal";
import { Avatar, Item } from "../ui/Page";
import { AddButton, Badge, ConsolePage, LinkModal, Rows } from "./parts";
import { change } from "./passkeys";
import { CurrentOperator, type Role } from "./session";
import { words } from "./words";

const said = words.operators;

export function OperatorsPage() {
  const [isAdding, setAdding] = useState(false);
  const [link, setLink] = useState<string>();
  const invite = async ({ text }: Values) => {
    setLink(
      (await change("invite_operator", { body: { name: text("name"), role: text("role") as Role } })).url,
    );
  };
  const add = <AddButton label={said.add} onClick={() => setAdding(true)} />;
  return (
    <ConsolePage title={said.title} hint={said.hint} action={add}>
      <Loaded query={useApi("list_operators", {})}>
        {(all) => (
          <Rows>
            {all.map((operator) => (
              <Listed key={operator.id} operator={operator} onLink={setLink} />
            ))}
          </Rows>
        )}
      </Loaded>
      {isAdding && (
        <FormModal title={said.add} submit={t.common.create} action={invite} onClose={() => setAdding(false)}>
          <Field label={t.common.name} name="name" required maxLength={100} />
          <SelectField label={said.role} name="role">
            <Options labels={words.roles} />
          </SelectField>
        </FormModal>
      )}
      {link && <LinkModal url={link} hint={said.linkHint} onClose={() => setLink(undefined)} />}
    </ConsolePage>
  );
}

function Listed({ operator, onLink }: { operator: Schemas["OperatorInfo"]; onLink: (url: string) => void }) {
  const { id: operator_id, name, role, active, passkeys } = operator;
  const isMe = useContext(CurrentOperator)?.id === operator_id;
  const [isRecovering, setRecovering] = useState(false);
  const updating = useAction((body: Schemas["OperatorChange"]) =>
    change("update_operator", { operator_id, body }),
  );
  return (
    <Item lead={<Avatar name={name} />} title={name} hint={said.passkeys(passkeys)}>
      {!active && <Badge tone="bad">{words.disabled}</Badge>}
      {isMe ? (
        <Badge>{said.you}</Badge>
      ) : (
        <>
          <select
            aria-label={t.access.roleOf(name)}
            value={role}
            onChange={(event) => updating.mutate({ role: event.target.value as Role })}
          >
            <Options labels={words.roles} />
          </select>
          <Menu label={t.common.editNamed(name)}>
            {active && (
              <MenuItem icon={LifeBuoy} onSelect={() => setRecovering(true)}>
                {said.recover}
              </MenuItem>
            )}
            <MenuItem
              icon={active ? UserX : UserCheck}
              danger={active}
              onSelect={() => updating.mutate({ active: !active })}
            >
              {active ? said.disable : said.enable}
            </MenuItem>
          </Menu>
        </>
      )}
      {isRecovering && (
        <FormModal
          title={name}
          description={said.recoverHint}
          submit={said.recover}
          danger
          action={async () => onLink((await change("recover_operator", { operator_id })).url)}
          onClose={() => setRecovering(false)}
        />
      )}
    </Item>
  );
}

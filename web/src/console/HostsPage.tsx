import { Trash2 } from "lucide-react";
import { useState } from "react";

import { useApi } from "../api/queries";
import { t } from "../i18n";
import { dotted } from "../lib/format";
import { IconButton } from "../ui/Button";
import { Field, Options, SelectField, type Values } from "../ui/Form";
import { Loaded } from "../ui/Loaded";
import { FormModal } from "../ui/Modal";
import { Item } from "../ui/Page";
import { AddButton, ConsolePage, Rows, useOrganisationName } from "./parts";
import { change } from "./passkeys";
import { useHolds } from "./session";
import { words } from "./words";

export function HostsPage() {
  const said = words.hosts;
  const [isAdmin, nameOf] = [useHolds("admin"), useOrganisationName()];
  const tenants = useApi("list_tenants", {}).data ?? [];
  const [isAdding, setAdding] = useState(false);
  const [removed, setRemoved] = useState<string>();
  const allow = ({ text }: Values) =>
    change("allow_host", { body: { host: text("host"), organisation_id: text("organisation") || null } });
  const add = <AddButton label={said.add} onClick={() => setAdding(true)} />;
  return (
    <ConsolePage title={said.title} hint={said.hint} action={add}>
      <Loaded query={useApi("list_allowed_hosts", {})}>
        {(rows) => (
          <Rows>
            {[...new Set(rows.map(({ value }) => value))].map((host) => (
              <Item
                key={host}
                title={host}
                hint={dotted(
                  ...rows
                    .filter(({ value }) => value === host)
                    .map((row) => nameOf(row.organisation_id) ?? said.everyone),
                )}
              >
                {isAdmin && (
                  <IconButton
                    icon={Trash2}
                    label={t.common.removeNamed(host)}
                    onClick={() => setRemoved(host)}
                  />
                )}
              </Item>
            ))}
          </Rows>
        )}
      </Loaded>
      {isAdding && (
        <FormModal title={said.add} submit={t.common.add} action={allow} onClose={() => setAdding(false)}>
          <Field label={said.host} name="host" placeholder="git.example.com:8443" required />
          <SelectField label={said.for} name="organisation">
            <Options
              labels={{ "": said.everyone, ...Object.fromEntries(tenants.map(({ id, name }) => [id, name])) }}
            />
          </SelectField>
        </FormModal>
      )}
      {removed && (
        <FormModal
          title={t.common.removeNamed(removed)}
          description={said.removeHint}
          submit={t.common.remove}
          danger
          action={() => change("disallow_host", { host: removed })}
          onClose={() => setRemoved(undefined)}
        />
      )}
    </ConsolePage>
  );
}

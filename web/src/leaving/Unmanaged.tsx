import { useState } from "react";

import { api } from "../api/client";
import { useApi } from "../api/queries";
import type { Schemas } from "../api/types";
import { useWorkspace } from "../shell/session";
import { Button } from "../ui/Button";
import { SelectField } from "../ui/Form";
import { FormModal } from "../ui/Modal";
import { Item, Section } from "../ui/Page";
import { People } from "./HandOver";
import { words } from "./words";

/** For workspace admins. */
export function Unmanaged() {
  const { workspace_id } = useWorkspace();
  const bases = useApi("list_unmanaged_bases", { workspace_id }).data;
  const [open, setOpen] = useState<Schemas["UnmanagedBase"]>();
  if (!bases?.length) return null;
  return (
    <Section title={words.unmanaged} hint={words.unmanagedHint}>
      <div className="card">
        {bases.map((base) => (
          <Item key={base.id} title={base.name} hint={words.sources(base.sources)}>
            <Button onClick={() => setOpen(base)}>{words.handOver}</Button>
          </Item>
        ))}
      </div>
      {open && (
        <FormModal
          title={open.name}
          submit={words.handOver}
          action={({ text }) =>
            api("hand_over_unmanaged_base", {
              workspace_id,
              knowledge_base_id: open.id,
              person_id: text("heir"),
            })
          }
          onClose={() => setOpen(undefined)}
        >
          <SelectField label={words.heir} hint={words.heirHint} name="heir" required>
            <option value="">{words.choose}</option>
            <People people={open.possible_heirs} />
          </SelectField>
        </FormModal>
      )}
    </Section>
  );
}

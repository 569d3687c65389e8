import { useState } from "react";

import { useApi } from "../api/queries";
import type { Schemas } from "../api/types";
import { t } from "../i18n";
import { dotted } from "../lib/format";
import { useDebounced } from "../lib/hooks";
import { Button } from "../ui/Button";
import { Field } from "../ui/Form";
import { Loaded } from "../ui/Loaded";
import { FormModal } from "../ui/Modal";
import { Avatar, Item } from "../ui/Page";
import { usePaging } from "../ui/paging";
import { Badge, ConsolePage, Rows } from "./parts";
import { change } from "./passkeys";
import { useHolds } from "./session";
import { words } from "./words";

type Account = Schemas["AccountInfo"];

const switching = ({ active }: Account) => (active ? t.organisation.deactivate : t.organisation.reactivate);

export function PeoplePage() {
  const [{ page, pager, rewind }, isAdmin] = [usePaging(), useHolds("admin")];
  const [typed, setTyped] = useState("");
  const [chosen, setChosen] = useState<Account>();
  const people = useApi("list_accounts", { ...page, search: useDebounced(typed, 250) });
  return (
    <ConsolePage title={words.people.title} hint={words.people.hint}>
      <Field
        label={t.common.filter}
        type="search"
        maxLength={254}
        value={typed}
        onChange={(event) => {
          setTyped(event.target.value);
          rewind();
        }}
      />
      <Loaded query={people}>
        {(found) => (
          <>
            <Rows>
              {found.map((person) => (
                <Item
                  key={person.id}
                  lead={<Avatar name={person.name} />}
                  title={person.name}
                  hint={dotted(person.email, person.id)}
                >
                  {!person.active && <Badge tone="bad">{t.members.deactivated}</Badge>}
                  {isAdmin && <Button onClick={() => setChosen(person)}>{switching(person)}</Button>}
                </Item>
              ))}
            </Rows>
            {pager(found.length)}
          </>
        )}
      </Loaded>
      {chosen && (
        <FormModal
          title={chosen.name}
          description={chosen.active ? t.organisation.deactivateHint : undefined}
          submit={switching(chosen)}
          danger={chosen.active}
          action={() => change("update_account", { person_id: chosen.id, body: { active: !chosen.active } })}
          onClose={() => setChosen(undefined)}
        />
      )}
    </ConsolePage>
  );
}

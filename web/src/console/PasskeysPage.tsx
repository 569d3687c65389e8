import { KeyRound, Plus } from "lucide-react";
import { useState } from "react";

import { useAction, useApi } from "../api/queries";
import { t } from "../i18n";
import { moment } from "../lib/format";
import { Button } from "../ui/Button";
import { Loaded } from "../ui/Loaded";
import { FormModal } from "../ui/Modal";
import { Item } from "../ui/Page";
import { ConsolePage, Rows } from "./parts";
import { change, createPasskey } from "./passkeys";
import { words } from "./words";

export function PasskeysPage() {
  const said = words.passkeys;
  const [removed, setRemoved] = useState<string>();
  const adding = useAction(async () =>
    change("finish_adding_passkey", await createPasskey(await change("start_adding_passkey", {}))),
  );
  const add = (
    <Button look="primary" icon={Plus} busy={adding.isPending} onClick={() => adding.mutate()}>
      {said.add}
    </Button>
  );
  return (
    <ConsolePage title={said.title} hint={said.hint} action={add}>
      <Loaded query={useApi("list_passkeys", {})}>
        {(held) => (
          <Rows>
            {held.map(({ id, created_at, used_at }) => (
              <Item
                key={id}
                lead={<KeyRound aria-hidden />}
                title={said.added(moment(created_at))}
                hint={said.used(moment(used_at))}
              >
                {held.length > 1 && <Button onClick={() => setRemoved(id)}>{t.common.remove}</Button>}
              </Item>
            ))}
          </Rows>
        )}
      </Loaded>
      {removed && (
        <FormModal
          title={said.remove}
          description={said.removeHint}
          submit={t.common.remove}
          danger
          action={() => change("remove_passkey", { passkey_id: removed })}
          onClose={() => setRemoved(undefined)}
        />
      )}
    </ConsolePage>
  );
}

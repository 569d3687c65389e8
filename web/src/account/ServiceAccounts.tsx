import { Bot, Plus, Trash2 } from "lucide-react";
import { useState } from "react";

import { api } from "../api/client";
import { useApi } from "../api/queries";
import type { Schemas } from "../api/types";
import { t } from "../i18n";
import { useWorkspace } from "../shell/session";
import { Button, IconButton } from "../ui/Button";
import { FormModal, NameModal } from "../ui/Modal";
import { Item, Section } from "../ui/Page";
import { NewToken, TokenItem } from "./Tokens";
import { words } from "./words";

/** For a workspace's admins. */
export function ServiceAccounts() {
  const { workspace_id } = useWorkspace();
  const accounts = useApi("list_service_accounts", { workspace_id }).data;
  const [isCreating, setCreating] = useState(false);
  const create = (
    <Button icon={Plus} onClick={() => setCreating(true)}>
      {words.newService}
    </Button>
  );
  return (
    <Section title={words.serviceAccounts} hint={words.serviceHint} action={create}>
      {accounts?.map((account) => (
        <ServiceAccount key={account.id} account={account} />
      ))}
      {accounts?.length === 0 && (
        <div className="card">
          <p className="item muted">{words.noService}</p>
        </div>
      )}
      {isCreating && (
        <NameModal
          title={words.newService}
          save={(name) => api("create_service_account", { workspace_id, body: { name } })}
          onClose={() => setCreating(false)}
        />
      )}
    </Section>
  );
}

function ServiceAccount({ account }: { account: Schemas["ServiceAccount"] }) {
  const at = { workspace_id: useWorkspace().workspace_id, account_id: account.id };
  const [isDeleting, setDeleting] = useState(false);
  return (
    <div className="card">
      <Item lead={<Bot aria-hidden />} title={account.name} hint={!account.active && t.members.deactivated}>
        {account.active && <NewToken create={(body) => api("create_service_token", { ...at, body })} />}
        <IconButton
          icon={Trash2}
          label={t.common.deleteNamed(account.name)}
          onClick={() => setDeleting(true)}
        />
      </Item>
      {account.tokens.map((token) => (
        <TokenItem
          key={token.id}
          token={token}
          revoke={() => api("revoke_service_token", { ...at, service_token_id: token.id })}
        />
      ))}
      {isDeleting && (
        <FormModal
          title={t.common.deleteNamed(account.name)}
          description={words.deleteServiceHint}
          submit={t.common.delete}
          danger
          action={() => api("delete_service_account", at)}
          onClose={() => setDeleting(false)}
        />
      )}
    </div>
  );
}

import { KeyRound, Plus } from "lucide-react";
import { useState } from "react";

import { api } from "../api/client";
import { useApi } from "../api/queries";
import type { Schemas } from "../api/types";
import { t } from "../i18n";
import { date } from "../lib/format";
import { Button } from "../ui/Button";
import { Field, Form, type Values } from "../ui/Form";
import { Loaded } from "../ui/Loaded";
import { FormModal, Modal, Secret } from "../ui/Modal";
import { Item, Section } from "../ui/Page";

export function Tokens() {
  const [isCreating, setCreating] = useState(false);
  const [doomed, setDoomed] = useState<Schemas["TokenInfo"]>();
  const create = (
    <Button icon={Plus} onClick={() => setCreating(true)}>
      {t.account.newToken}
    </Button>
  );
  return (
    <Section title={t.account.tokens} hint={t.account.tokensHint} action={create}>
      <Loaded query={useApi("list_tokens", {})}>
        {(tokens) => (
          <div className="card">
            {tokens.map((token) => (
              <Item
                key={token.id}
                lead={<KeyRound aria-hidden />}
                title={token.name}
                hint={t.common.expires(date(token.expires_at))}
              >
                <Button onClick={() => setDoomed(token)}>{t.account.revoke}</Button>
              </Item>
            ))}
            {tokens.length === 0 && <p className="item muted">{t.account.noTokens}</p>}
          </div>
        )}
      </Loaded>
      {isCreating && <NewToken onClose={() => setCreating(false)} />}
      {doomed && (
        <FormModal
          title={t.account.revokeNamed(doomed.name)}
          description={t.account.revokeHint}
          submit={t.account.revoke}
          danger
          action={() => api("revoke_token", { token_id: doomed.id })}
          onClose={() => setDoomed(undefined)}
        />
      )}
    </Section>
  );
}

function NewToken({ onClose }: { onClose: () => void }) {
  const [token, setToken] = useState<string>();
  const create = async ({ text }: Values) =>
    setToken((await api("create_token", { body: { name: text("name"), days: Number(text("days")) } })).token);
  return (
    <Modal title={t.account.newToken} description={token && t.account.shownOnce} onClose={onClose}>
      {token ? (
        <Secret label={t.account.token} value={token} />
      ) : (
        <Form submit={t.common.create} action={create} onCancel={onClose}>
          <Field label={t.common.name} name="name" maxLength={100} required />
          <Field
            label={t.account.days}
            name="days"
            type="number"
            min={1}
            max={366}
            defaultValue={90}
            required
          />
        </Form>
      )}
    </Modal>
  );
}

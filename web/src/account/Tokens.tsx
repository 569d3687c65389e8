import { KeyRound, Plus } from "lucide-react";
import { useState } from "react";

import { api } from "../api/client";
import { useApi } from "../api/queries";
import type { Schemas } from "../api/types";
import { t } from "../i18n";
import { date, dotted } from "../lib/format";
import { Button } from "../ui/Button";
import { Field, Form, Options, SelectField, type Values } from "../ui/Form";
import { Loaded } from "../ui/Loaded";
import { FormModal, Modal, Secret } from "../ui/Modal";
import { Item, Section } from "../ui/Page";
import { words } from "./words";

type Token = Schemas["TokenInfo"];

export function Tokens() {
  const signsOn = useApi("get_sign_in_methods", {}).data?.sign_on;
  const hint = signsOn ? `${t.account.tokensHint} ${words.renewal}` : t.account.tokensHint;
  return (
    <Section
      title={t.account.tokens}
      hint={hint}
      action={<NewToken create={(body) => api("create_token", { body })} />}
    >
      <Loaded query={useApi("list_tokens", {})}>
        {(tokens) => (
          <div className="card">
            {tokens.map((token) => (
              <TokenItem
                key={token.id}
                token={token}
                revoke={() => api("revoke_token", { token_id: token.id })}
              />
            ))}
            {tokens.length === 0 && <p className="item muted">{t.account.noTokens}</p>}
          </div>
        )}
      </Loaded>
    </Section>
  );
}

export function TokenItem({ token, revoke }: { token: Token; revoke: () => Promise<unknown> }) {
  const [isRevoking, setRevoking] = useState(false);
  return (
    <Item
      lead={<KeyRound aria-hidden />}
      title={token.name}
      hint={dotted(words.scopes[token.scope], t.common.expires(date(token.expires_at)))}
    >
      <Button onClick={() => setRevoking(true)}>{t.account.revoke}</Button>
      {isRevoking && (
        <FormModal
          title={t.account.revokeNamed(token.name)}
          description={t.account.revokeHint}
          submit={t.account.revoke}
          danger
          action={revoke}
          onClose={() => setRevoking(false)}
        />
      )}
    </Item>
  );
}

interface Creating {
  create: (body: Schemas["TokenRequest"]) => Promise<Schemas["NewToken"]>;
}

export function NewToken({ create }: Creating) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button icon={Plus} onClick={() => setOpen(true)}>
        {t.account.newToken}
      </Button>
      {isOpen && <NewTokenModal create={create} onClose={() => setOpen(false)} />}
    </>
  );
}

function NewTokenModal({ create, onClose }: Creating & { onClose: () => void }) {
  const [token, setToken] = useState<string>();
  const [scope, setScope] = useState<Token["scope"]>("ask");
  const save = async ({ text }: Values) =>
    setToken((await create({ name: text("name"), days: Number(text("days")), scope })).token);
  return (
    <Modal title={t.account.newToken} description={token && t.account.shownOnce} onClose={onClose}>
      {token ? (
        <Secret label={t.account.token} value={token} />
      ) : (
        <Form submit={t.common.create} action={save} onCancel={onClose}>
          <Field label={t.common.name} name="name" maxLength={100} required />
          <SelectField
            label={words.scope}
            hint={words.scopeHints[scope]}
            value={scope}
            onChange={(event) => setScope(event.target.value as Token["scope"])}
          >
            <Options labels={words.scopes} />
          </SelectField>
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

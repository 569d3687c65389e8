import { useState } from "react";

import { api } from "../api/client";
import { useAction, useApi } from "../api/queries";
import { isSiteKind, siteWords } from "../connections/siteWords";
import { lookUp, t } from "../i18n";
import { ago, dotted } from "../lib/format";
import { useWorkspace } from "../shell/session";
import { Button } from "../ui/Button";
import { Field } from "../ui/Form";
import { FormModal, Secret } from "../ui/Modal";
import { ProblemNotice } from "../ui/Notice";
import { Item, Section } from "../ui/Page";
import { LinkPrompt } from "./LinkPrompt";
import { hostName } from "./start";
import { words } from "./words";

/** For a connection's managers: whose permissions count, and whether the host is answering about them. */
export function ConnectionPermissions({ connectionId, kind }: { connectionId: string; kind: string }) {
  const at = { workspace_id: useWorkspace().workspace_id, connection_id: connectionId };
  const now = useApi("get_connection_permissions", at, { refetchInterval: 10_000 }).data;
  const [isChanging, setChanging] = useState(false);
  const [isRegistering, setRegistering] = useState(false);
  const removing = useAction(() => api("delete_oauth_app", at));
  if (!now) return null;
  const host = hostName(now.host);
  const [change, warning] = now.follows_host
    ? [words.useOwn, (isSiteKind(kind) ? siteWords : words).useOwnWarning(host)]
    : [words.follow, words.followWarning(host)];
  const hint = now.follows_host
    ? dotted(
        now.checked_at ? words.checked(ago(now.checked_at)) : words.notAsked,
        words.lapses(now.lapse_minutes),
      )
    : words.ownHint(host);
  return (
    <Section title={words.permissions}>
      {now.error && <ProblemNotice tone="warning" problem={now.error} />}
      {now.oauth_client_id && <LinkPrompt />}
      <div className="card">
        <Item title={now.follows_host ? words.follows(host) : words.own} hint={hint}>
          {now.can_change && <Button onClick={() => setChanging(true)}>{change}</Button>}
        </Item>
        {now.untold > 0 && (
          <Item
            title={isSiteKind(kind) ? siteWords.untoldSets(now.untold) : words.untold(now.untold)}
            hint={words.untoldHint}
          />
        )}
        {now.follows_host && (
          <Item title={words.app} hint={now.oauth_client_id ?? words.noApp}>
            {now.oauth_client_id && <Button onClick={() => removing.mutate()}>{words.removeApp}</Button>}
            <Button onClick={() => setRegistering(true)}>
              {now.oauth_client_id ? words.replaceApp : words.addApp}
            </Button>
          </Item>
        )}
      </div>
      {isRegistering && (
        <FormModal
          title={words.app}
          description={lookUp(siteWords.appHints, kind) ?? words.appHint(host)}
          submit={t.common.save}
          action={({ text }) =>
            api("set_oauth_app", {
              ...at,
              body: { client_id: text("client_id"), client_secret: text("client_secret") },
            })
          }
          onClose={() => setRegistering(false)}
        >
          <Secret label={words.callback} value={now.oauth_callback} />
          <Field label={words.clientId} name="client_id" autoComplete="off" required />
          <Field
            label={words.clientSecret}
            name="client_secret"
            type="password"
            autoComplete="off"
            required
          />
        </FormModal>
      )}
      {isChanging && (
        <FormModal
          title={change}
          description={warning}
          submit={change}
          action={() =>
            api("set_connection_permissions", { ...at, body: { follows_host: !now.follows_host } })
          }
          onClose={() => setChanging(false)}
        />
      )}
    </Section>
  );
}

import { api } from "../api/client";
import { useAction, useApi } from "../api/queries";
import { date, dotted } from "../lib/format";
import { Button } from "../ui/Button";
import { Item, Section } from "../ui/Page";
import { promptWords } from "./LinkPrompt";
import { hostName, useLinking } from "./start";
import { words } from "./words";

/** On the Account page. It is left out where no host is connected. */
export function LinkedAccounts() {
  const accounts = useApi("list_host_accounts", {}).data;
  const linking = useLinking();
  const unlinking = useAction((host: string) => api("unlink_account", { host }));
  if (!accounts?.length) return null;
  return (
    <Section title={words.accounts} hint={words.accountsHint}>
      <div className="card">
        {accounts.map((account) => {
          const { host, login, linked_at, way } = account;
          const hint = linked_at
            ? dotted(login ?? words.bySignOn, words.linkedOn(date(linked_at)))
            : dotted(words.notLinked, !way && promptWords.notSetUp);
          return (
            <Item key={host} title={hostName(host)} hint={hint}>
              {linked_at && <Button onClick={() => unlinking.mutate(host)}>{words.unlink}</Button>}
              {!linked_at && way && (
                <Button busy={linking.isPending} onClick={() => linking.mutate(account)}>
                  {promptWords.link}
                </Button>
              )}
            </Item>
          );
        })}
      </div>
    </Section>
  );
}

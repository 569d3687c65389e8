import { useApi } from "../api/queries";
import { translated } from "../i18n";
import { useWorkspace } from "../shell/session";
import { Button } from "../ui/Button";
import { Notice } from "../ui/Notice";
import { hostName, useLinking } from "./start";

export const promptWords = translated(
  {
    prompt: (host: string) => `Link your account at ${host} to use what you may read there.`,
    link: "Link account",
    notSetUp: "Linking is not set up yet. A manager can add an OAuth application to the connection.",
  },
  {
    prompt: (host) => `关联你在 ${host} 的账号，即可使用你在那里有权阅读的内容。`,
    link: "关联账号",
    notSetUp: "尚未启用账号关联。管理者可以为该连接添加 OAuth 应用。",
  },
);

/** One notice for each host of this workspace at which the person has no linked account. */
export function LinkPrompt() {
  const [{ workspace_id }, linking] = [useWorkspace(), useLinking()];
  const accounts = useApi("list_host_accounts", {}).data ?? [];
  return accounts
    .filter(({ linked_at, workspace_ids }) => !linked_at && workspace_ids.includes(workspace_id))
    .map((account) => (
      <Notice
        key={account.host}
        action={
          account.way && (
            <Button busy={linking.isPending} onClick={() => linking.mutate(account)}>
              {promptWords.link}
            </Button>
          )
        }
      >
        {promptWords.prompt(hostName(account.host))}
        {!account.way && <p>{promptWords.notSetUp}</p>}
      </Notice>
    ));
}

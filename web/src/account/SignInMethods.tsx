import { useAction, useApi } from "../api/queries";
import { startSignOn } from "../entry/signOn";
import { t, translated } from "../i18n";
import { moment } from "../lib/format";
import { Button } from "../ui/Button";
import { Item } from "../ui/Page";
import { words as accountWords } from "./words";

const words = translated(
  {
    title: "Single sign-on",
    connect: "Connect",
    again: "Connect again",
    connected: "Connected",
    hint: "It must have the same email as this account.",
  },
  {
    title: "单点登录",
    connect: "关联",
    again: "重新关联",
    connected: "已关联",
    hint: "其邮箱须与本账号相同。",
  },
);

export function SignInMethods({ onChangePassword }: { onChangePassword: () => void }) {
  const offer = useApi("get_sign_on", {}).data;
  const methods = useApi("get_sign_in_methods", {}).data;
  const resets = useApi("list_password_resets", {}).data;
  const connecting = useAction(() => startSignOn(), { refreshes: false });
  if (!methods) return null;
  return (
    <>
      {methods.password && (
        <Item title={t.entry.password}>
          <Button onClick={onChangePassword}>{t.account.changePassword}</Button>
        </Item>
      )}
      {resets?.map(({ at, by }) => (
        <Item key={at} title={accountWords.reset(moment(at), by)} hint={accountWords.resetHint} />
      ))}
      {offer?.enabled && (
        <Item title={offer.name || words.title} hint={!methods.sign_on && words.hint}>
          {methods.sign_on && <span className="badge good">{words.connected}</span>}
          <Button busy={connecting.isPending} onClick={() => connecting.mutate()}>
            {methods.sign_on ? words.again : words.connect}
          </Button>
        </Item>
      )}
    </>
  );
}

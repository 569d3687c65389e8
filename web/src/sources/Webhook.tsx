import { Webhook as WebhookIcon } from "lucide-react";
import { useState } from "react";

import { useAction } from "../api/queries";
import type { Schemas } from "../api/types";
import { translated } from "../i18n";
import { Button } from "../ui/Button";
import { FormModal, Modal, Secret } from "../ui/Modal";
import { Item, Section } from "../ui/Page";

const words = translated(
  {
    title: "Webhook",
    hint: "Lets the repository’s host start a sync on every push.",
    on: "Pushes can start a sync",
    off: "Synced on a schedule only",
    create: "Create webhook",
    replace: "Replace secret",
    replaceHint: "The present secret stops working at once.",
    remove: "Remove webhook",
    removeHint: "Syncing goes on, on the schedule.",
    enter:
      "Enter both in the repository’s webhook settings; in Azure DevOps the secret is the password of basic authentication. The secret is not shown again.",
    url: "Webhook URL",
    secret: "Secret",
  },
  {
    title: "Webhook",
    hint: "让仓库所在的主机在每次推送时触发同步。",
    on: "推送可触发同步",
    off: "仅定时同步",
    create: "创建 Webhook",
    replace: "更换密钥",
    replaceHint: "当前密钥将立即失效。",
    remove: "移除 Webhook",
    removeHint: "仍会定时同步。",
    enter:
      "请将这两项填入仓库的 Webhook 设置；在 Azure DevOps 中，密钥填作基本身份验证的密码。密钥不会再次显示。",
    url: "Webhook 地址",
    secret: "密钥",
  },
);

interface Props {
  exists: boolean;
  create: () => Promise<Schemas["Webhook"]>;
  remove: () => Promise<unknown>;
  /** In place of the words for one repository. */
  wording?: Pick<typeof words, "hint" | "enter" | "on">;
}

export function Webhook({ exists, remove, wording = words, ...props }: Props) {
  const [confirming, setConfirming] = useState<"replace" | "remove">();
  const [made, setMade] = useState<Schemas["Webhook"]>();
  const create = () => props.create().then(setMade);
  const creating = useAction(create);
  return (
    <Section title={words.title} hint={wording.hint}>
      <div className="card">
        <Item lead={<WebhookIcon aria-hidden />} title={exists ? wording.on : words.off}>
          {exists ? (
            <div className="row wrap">
              <Button onClick={() => setConfirming("replace")}>{words.replace}</Button>
              <Button onClick={() => setConfirming("remove")}>{words.remove}</Button>
            </div>
          ) : (
            <Button busy={creating.isPending} onClick={() => creating.mutate()}>
              {words.create}
            </Button>
          )}
        </Item>
      </div>
      {confirming && (
        <FormModal
          title={words[confirming]}
          description={words[`${confirming}Hint`]}
          submit={words[confirming]}
          danger
          action={confirming === "replace" ? create : remove}
          onClose={() => setConfirming(undefined)}
        />
      )}
      {made && !confirming && (
        <Modal title={words.title} description={wording.enter} onClose={() => setMade(undefined)}>
          {(["url", "secret"] as const).map((part) => (
            <div key={part} className="field">
              <small>{words[part]}</small>
              <Secret label={words[part]} value={made[part]} />
            </div>
          ))}
        </Modal>
      )}
    </Section>
  );
}

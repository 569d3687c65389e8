import { Download } from "lucide-react";
import { useState } from "react";

import { api, urlOf } from "../api/client";
import { useApi } from "../api/queries";
import { t, translated } from "../i18n";
import { Button } from "../ui/Button";
import { Field, type Values } from "../ui/Form";
import { FormModal } from "../ui/Modal";
import { Item, Section } from "../ui/Page";

const words = translated(
  {
    title: "Your data",
    export: "Export",
    exportHint: "Your conversations, memories, feedback, usage and private uploads, as a zip file.",
    download: "Download",
    deletion: "Delete your account",
    deletionHint: "This cannot be undone.",
    delete: "Delete account",
    consequences:
      "Your conversations, shared answers, memories, feedback, tokens and private sources are erased for good. Sources that you shared and wiki pages that you edited stay, without your name.",
    email: "Your email, to confirm",
    confirm: "Delete for good",
  },
  {
    title: "你的数据",
    export: "导出",
    exportHint: "你的对话、记忆、反馈、用量和私人上传的文件，打包为 zip 文件。",
    download: "下载",
    deletion: "删除你的账号",
    deletionHint: "此操作无法撤销。",
    delete: "删除账号",
    consequences:
      "你的对话、分享的回答、记忆、反馈、令牌和私人来源将被永久删除。你共享的来源和编辑过的 Wiki 页面会保留，但不再署你的名字。",
    email: "输入你的邮箱以确认",
    confirm: "永久删除",
  },
);

async function deleteAccount({ text }: Values) {
  await api("delete_own_account", { body: { email: text("email"), password: text("password") } });
  // A fresh page holds nothing of theirs in memory.
  location.assign(document.baseURI);
}

export function OwnData() {
  const methods = useApi("get_sign_in_methods", {}).data;
  const [isDeleting, setDeleting] = useState(false);
  return (
    <Section title={words.title}>
      <div className="card">
        <Item title={words.export} hint={words.exportHint}>
          <a className="button plain" href={urlOf("export_own_data", {})} download>
            <Download aria-hidden />
            {words.download}
          </a>
        </Item>
        <Item title={words.deletion} hint={words.deletionHint}>
          <Button onClick={() => setDeleting(true)}>{words.delete}</Button>
        </Item>
      </div>
      {isDeleting && (
        <FormModal
          title={words.deletion}
          description={words.consequences}
          submit={words.confirm}
          danger
          action={deleteAccount}
          onClose={() => setDeleting(false)}
        >
          <Field label={words.email} name="email" autoComplete="off" required />
          {methods?.password && (
            <Field
              label={t.entry.password}
              name="password"
              type="password"
              autoComplete="current-password"
              required
            />
          )}
        </FormModal>
      )}
    </Section>
  );
}

import { keepPreviousData } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { useState } from "react";

import { api, urlOf } from "../api/client";
import { UNCACHED, useApi } from "../api/queries";
import { t, translated } from "../i18n";
import { HandOver } from "../leaving/HandOver";
import { words as leaving } from "../leaving/words";
import { Button } from "../ui/Button";
import { Field, Form, type Values } from "../ui/Form";
import { Loaded } from "../ui/Loaded";
import { Modal } from "../ui/Modal";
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
      "Your conversations, shared answers, memories, feedback, tokens and Git credentials are erased for good, with the sources and private knowledge bases that are yours alone. Sources that others can use, your wiki edits, and usage and audit records stay, without your name. Earlier backups are not changed.",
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
      "你的对话、分享的回答、记忆、反馈、令牌和 Git 凭据，以及仅属于你的来源和私有知识库，都将被永久删除。他人可使用的来源、你对 Wiki 的编辑、用量和审计记录会保留，但不再署你的名字。此前的备份不受影响。",
    email: "输入你的邮箱以确认",
    confirm: "永久删除",
  },
);

export function OwnData() {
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
      {isDeleting && <DeleteAccount onClose={() => setDeleting(false)} />}
    </Section>
  );
}

function DeleteAccount({ onClose }: { onClose: () => void }) {
  const methods = useApi("get_sign_in_methods", {}).data;
  const [heir, setHeir] = useState<string>();
  const plan = useApi("foresee_own_deletion", { heir }, { ...UNCACHED, placeholderData: keepPreviousData });
  const deleteAccount = async ({ text }: Values) => {
    await api("delete_own_account", { body: { email: text("email"), password: text("password"), heir } });
    // A fresh page holds nothing of theirs in memory.
    location.assign(document.baseURI);
  };
  return (
    <Modal title={words.deletion} description={words.consequences} onClose={onClose}>
      <Loaded query={plan}>
        {(foreseen) => (
          <Form submit={words.confirm} danger action={deleteAccount} refreshes={false} onCancel={onClose}>
            {foreseen.own_sources > 0 && <p>{leaving.erased(foreseen.own_source_names ?? [])}</p>}
            <HandOver plan={foreseen} heir={heir} onChoose={setHeir} />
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
          </Form>
        )}
      </Loaded>
    </Modal>
  );
}

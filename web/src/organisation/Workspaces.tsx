import { Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";

import { api } from "../api/client";
import { ME, queries, refresh, UNCACHED, useApi } from "../api/queries";
import type { Schemas } from "../api/types";
import { t, translated } from "../i18n";
import { plural } from "../i18n/plural";
import { useMe, useWorkspace } from "../shell/session";
import { Button, IconButton } from "../ui/Button";
import { Field, Form, type Values } from "../ui/Form";
import { Loaded } from "../ui/Loaded";
import { Modal, NameModal } from "../ui/Modal";
import { Item, Section } from "../ui/Page";

type Contents = Schemas["WorkspaceContents"];

const words = translated(
  {
    deleteNamed: (name: string) => `Delete ${name}`,
    hint: "All that it holds is erased for good, including what is private to its members:",
    goes: (held: Contents) => [
      `${plural(held.sources, "source")} (${held.private_sources} private), with ${plural(held.uploads, "uploaded file")}`,
      `${plural(held.knowledge_bases, "knowledge base")} and each member’s own, with their wikis`,
      `${plural(held.conversations, "conversation")}, with ${plural(held.shares, "shared answer")}`,
      `${plural(held.groups, "group")}, and all invitations`,
    ],
    stops: (count: number) => `This stops ${plural(count, "question")} being answered now.`,
    stays:
      "Its members keep their accounts, memories and place in the organisation. Usage and the audit log stay, as do the original repositories and folders, and earlier backups.",
    name: "Its name, to confirm",
    confirm: "Delete for good",
  },
  {
    deleteNamed: (name: string) => `删除 ${name}`,
    hint: "其中的所有内容都将被永久删除，包括成员的私人内容：",
    goes: (held) => [
      `${held.sources} 个来源（${held.private_sources} 个私有），含 ${held.uploads} 个上传的文件`,
      `${held.knowledge_bases} 个知识库和每位成员的私人知识库，及其 Wiki`,
      `${held.conversations} 个对话，含 ${held.shares} 个分享的回答`,
      `${held.groups} 个群组，及所有邀请`,
    ],
    stops: (count) => `正在回答的 ${count} 个问题将被停止。`,
    stays: "成员保留其账号、记忆和组织成员身份。用量、审计日志、原始仓库和文件夹以及此前的备份不受影响。",
    name: "输入其名称以确认",
    confirm: "永久删除",
  },
);

export function Workspaces(at: { organisation_id: string }) {
  const me = useMe();
  const [isCreating, setCreating] = useState(false);
  const [doomed, setDoomed] = useState<{ id: string; name: string }>();
  const create = (
    <Button icon={Plus} onClick={() => setCreating(true)}>
      {t.organisation.newWorkspace}
    </Button>
  );
  return (
    <Section title={t.nav.workspaces} hint={t.organisation.workspacesHint} action={create}>
      <Loaded query={useApi("list_workspaces", at)}>
        {(workspaces) => (
          <div className="card">
            {workspaces.map(({ id, name }) => (
              <Item key={id} title={name}>
                {me.workspaces.some((mine) => mine.id === id) ? (
                  <Link className="button plain" to={`/w/${id}`}>
                    {t.common.open}
                  </Link>
                ) : (
                  <small>{t.organisation.notAMember}</small>
                )}
                {workspaces.length > 1 && (
                  <IconButton
                    icon={Trash2}
                    label={words.deleteNamed(name)}
                    onClick={() => setDoomed({ id, name })}
                  />
                )}
              </Item>
            ))}
          </div>
        )}
      </Loaded>
      {isCreating && (
        <NameModal
          title={t.organisation.newWorkspace}
          save={(name) => api("create_workspace", { ...at, body: { name } })}
          onClose={() => setCreating(false)}
        />
      )}
      {doomed && <DeleteWorkspace {...at} {...doomed} onClose={() => setDoomed(undefined)} />}
    </Section>
  );
}

function DeleteWorkspace(props: { organisation_id: string; id: string; name: string; onClose: () => void }) {
  const { organisation_id, id: workspace_id, onClose } = props;
  const contents = useApi("get_workspace_contents", { organisation_id, workspace_id }, UNCACHED);
  const isHere = useWorkspace().workspace_id === workspace_id;
  const erase = async ({ text }: Values) => {
    await api("delete_workspace", { organisation_id, workspace_id, confirm: text("name") || undefined });
    if (isHere) return location.assign(document.baseURI);
    onClose();
    await Promise.all([refresh("list_workspaces"), queries.invalidateQueries({ queryKey: ME })]);
  };
  return (
    <Modal title={words.deleteNamed(props.name)} onClose={onClose}>
      <Loaded query={contents}>
        {(held) => (
          <Form submit={words.confirm} danger action={erase} refreshes={false} onCancel={onClose}>
            <p>{words.hint}</p>
            <ul>
              {words.goes(held).map((line) => (
                <li key={line}>{line}</li>
              ))}
            </ul>
            {held.running_turns > 0 && <p>{words.stops(held.running_turns)}</p>}
            <p className="muted">{words.stays}</p>
            {held.sources + held.conversations > 0 && <Field label={words.name} name="name" required />}
          </Form>
        )}
      </Loaded>
    </Modal>
  );
}

import { Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";

import { api } from "../api/client";
import { useApi } from "../api/queries";
import { t, translated } from "../i18n";
import { useMe } from "../shell/session";
import { Button, IconButton } from "../ui/Button";
import { Loaded } from "../ui/Loaded";
import { FormModal, NameModal } from "../ui/Modal";
import { Item, Section } from "../ui/Page";

const words = translated(
  {
    delete: "Delete",
    deleteNamed: (name: string) => `Delete ${name}`,
    hint: "Only a workspace without sources or conversations can be deleted. Its groups and invitations go with it.",
  },
  {
    delete: "删除",
    deleteNamed: (name: string) => `删除 ${name}`,
    hint: "只能删除没有来源和对话的工作区。其群组和邀请将一并删除。",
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
      {doomed && (
        <FormModal
          title={words.deleteNamed(doomed.name)}
          description={words.hint}
          submit={words.delete}
          danger
          action={() => api("delete_workspace", { ...at, workspace_id: doomed.id })}
          onClose={() => setDoomed(undefined)}
        />
      )}
    </Section>
  );
}

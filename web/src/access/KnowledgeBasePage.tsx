import { Pencil, Trash2, X } from "lucide-react";
import { useState } from "react";
import { Navigate, useParams } from "react-router";

import { api } from "../api/client";
import { useAction, useApi } from "../api/queries";
import type { Holder, KnowledgeBase, Schemas } from "../api/types";
import { t } from "../i18n";
import { useWorkspace } from "../shell/session";
import { IconButton } from "../ui/Button";
import { Options, Toggle } from "../ui/Form";
import { Loaded } from "../ui/Loaded";
import { Menu, MenuItem } from "../ui/Menu";
import { FormModal, NameModal } from "../ui/Modal";
import { Page, Section } from "../ui/Page";
import { AddHolder, HolderItem, nameOf, useHolders } from "./holders";
import { ModelLimit } from "./ModelLimit";
import { baseName } from "./names";
import { QuestionsOnly } from "./QuestionsOnly";
import { words } from "./words";

type Role = KnowledgeBase["role"];

export default function KnowledgeBasePage() {
  const { id } = useParams();
  const { workspace_id, home } = useWorkspace();
  return (
    <Loaded query={useApi("list_knowledge_bases", { workspace_id })}>
      {(bases) => {
        const base = bases.find((other) => other.id === id && other.role === "manager");
        return base ? <Settings base={base} /> : <Navigate to={`${home}/sources`} replace />;
      }}
    </Loaded>
  );
}

function Settings({ base }: { base: KnowledgeBase }) {
  const at = { workspace_id: useWorkspace().workspace_id, knowledge_base_id: base.id };
  const [modal, setModal] = useState<"rename" | "delete">();
  const close = () => setModal(undefined);
  const update = (body: Schemas["KnowledgeBaseChange"]) => api("update_knowledge_base", { ...at, body });
  const menu = (
    <Menu>
      <MenuItem icon={Pencil} onSelect={() => setModal("rename")}>
        {t.common.rename}
      </MenuItem>
      <MenuItem icon={Trash2} danger onSelect={() => setModal("delete")}>
        {t.common.delete}
      </MenuItem>
    </Menu>
  );
  return (
    <Page title={t.access.settingsOf(baseName(base))} actions={!base.personal && menu}>
      {!base.personal && (
        <>
          <Section title={t.access.visibility}>
            <div className="card">
              <Toggle
                label={t.access.private}
                hint={t.access.privateHint}
                on={base.private}
                change={(on) => update({ private: on })}
              />
            </div>
          </Section>
          <QuestionsOnly base={base} />
          <Roles at={at} />
        </>
      )}
      <ModelLimit at={at} />
      <div className="card">
        <Toggle
          label={words.mcp}
          hint={words.mcpHint}
          on={base.closed_to_mcp}
          change={(on) => update({ closed_to_mcp: on })}
        />
      </div>
      {modal === "rename" && (
        <NameModal
          title={t.common.rename}
          name={base.name}
          save={(name) => update({ name })}
          onClose={close}
        />
      )}
      {modal === "delete" && (
        <FormModal
          title={t.common.deleteNamed(base.name)}
          description={t.access.deleteBaseHint}
          submit={t.common.delete}
          danger
          action={() => api("delete_knowledge_base", at)}
          onClose={close}
        />
      )}
    </Page>
  );
}

function Roles({ at }: { at: { workspace_id: string; knowledge_base_id: string } }) {
  const [roles, holders] = [useApi("list_roles", at), useHolders()];
  const [newRole, setNewRole] = useState<Role>("viewer");
  const assign = ({ kind, id, role }: Holder & { role: Role | null }) => {
    const whose = { ...at, kind: kind === "group" ? kind : ("person" as const), holder_id: id };
    return role ? api("set_role", { ...whose, body: { role } }) : api("clear_role", whose);
  };
  const assigning = useAction(assign);
  return (
    <Section title={t.access.roles} hint={t.access.rolesHint}>
      <Loaded query={roles}>
        {(entries) => (
          <div className="card">
            {entries.map(({ holder, role }) => {
              const named = nameOf(holders, holder);
              return (
                <HolderItem key={holder.id} holder={named}>
                  <select
                    aria-label={t.access.roleOf(named.name)}
                    value={role}
                    onChange={(event) => assigning.mutate({ ...holder, role: event.target.value as Role })}
                  >
                    <Options labels={t.access.baseRoles} />
                  </select>
                  <IconButton
                    icon={X}
                    label={t.common.removeNamed(named.name)}
                    onClick={() => assigning.mutate({ ...holder, role: null })}
                  />
                </HolderItem>
              );
            })}
            <AddHolder
              label={t.access.addRole}
              from={holders.filter(
                ({ kind, id }) =>
                  kind !== "knowledge_base" && !entries.some(({ holder }) => holder.id === id),
              )}
              add={(holder) => assign({ ...holder, role: newRole })}
            >
              <select
                aria-label={t.access.role}
                value={newRole}
                onChange={(event) => setNewRole(event.target.value as Role)}
              >
                <Options labels={t.access.baseRoles} />
              </select>
            </AddHolder>
          </div>
        )}
      </Loaded>
    </Section>
  );
}

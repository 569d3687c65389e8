import { KeyRound, ListFilter, Pencil, Unplug } from "lucide-react";
import { useState } from "react";
import { useNavigate } from "react-router";

import { api } from "../api/client";
import { queries } from "../api/queries";
import type { Schemas } from "../api/types";
import { t } from "../i18n";
import { useWorkspace } from "../shell/session";
import { Menu, MenuItem } from "../ui/Menu";
import { FormModal, Modal, NameModal } from "../ui/Modal";
import { ChoosePlaces } from "./ChoosePlaces";
import { type Connection, sizeOf } from "./ConnectionItem";
import { ChoiceFields, choiceOf, CredentialFields, credentialsOf } from "./fields";
import { Previewed } from "./Previewed";
import { SiteCredentialFields, siteCredentialsOf } from "./siteFields";
import { isSiteKind, siteWords } from "./siteWords";
import { words } from "./words";

export function ConnectionMenu({ connection }: { connection: Connection }) {
  const { workspace_id, home } = useWorkspace();
  const navigate = useNavigate();
  const [modal, setModal] = useState<"choose" | "credentials" | "rename" | "disconnect">();
  const { site, choice } = connection;
  const own = site ? siteWords : words;
  const close = () => setModal(undefined);
  const at = { workspace_id, connection_id: connection.id };
  const update = (body: Schemas["ConnectionChange"]) => api("update_connection", { ...at, body });
  const disconnect = async () => {
    await api("disconnect", at);
    await navigate(`${home}/sources`);
    for (const name of ["list_sources", "list_connections"])
      await queries.invalidateQueries({ queryKey: [name] });
  };
  return (
    <>
      <Menu>
        {connection.kind !== "website" && (
          <MenuItem icon={ListFilter} onSelect={() => setModal("choose")}>
            {own.choose}
          </MenuItem>
        )}
        <MenuItem icon={KeyRound} onSelect={() => setModal("credentials")}>
          {words.replace}
        </MenuItem>
        <MenuItem icon={Pencil} onSelect={() => setModal("rename")}>
          {t.common.rename}
        </MenuItem>
        <MenuItem icon={Unplug} danger onSelect={() => setModal("disconnect")}>
          {words.disconnect}
        </MenuItem>
      </Menu>
      {modal === "choose" && site && (
        <ChoosePlaces connectionId={connection.id} site={site} onClose={close} />
      )}
      {modal === "choose" && choice && (
        <Modal title={words.choose} onClose={close}>
          <Previewed
            preview={(values) =>
              api("preview_connection_change", { ...at, body: { choice: choiceOf(values) } })
            }
            save={(values) => update({ choice: choiceOf(values) }).then(close)}
            submit={t.common.save}
          >
            <ChoiceFields choice={choice} />
          </Previewed>
        </Modal>
      )}
      {modal === "credentials" && <ReplaceCredentials connection={connection} onClose={close} />}
      {modal === "rename" && (
        <NameModal
          title={t.common.rename}
          name={connection.name}
          save={(name) => update({ name })}
          onClose={close}
        />
      )}
      {modal === "disconnect" && (
        <FormModal
          title={words.disconnect}
          description={own.disconnectHint(sizeOf(connection))}
          submit={words.disconnect}
          danger
          refreshes={false}
          action={disconnect}
          onClose={close}
        />
      )}
    </>
  );
}

export function ReplaceCredentials({ connection, onClose }: { connection: Connection; onClose: () => void }) {
  const at = { workspace_id: useWorkspace().workspace_id, connection_id: connection.id };
  const { kind } = connection;
  const read = isSiteKind(kind) ? siteCredentialsOf : credentialsOf;
  return (
    <FormModal
      title={words.replace}
      description={words.replaceHint}
      submit={t.common.save}
      action={(values) => api("update_connection", { ...at, body: { credentials: read(values) } })}
      onClose={onClose}
    >
      {isSiteKind(kind) ? <SiteCredentialFields kind={kind} required /> : <CredentialFields kind={kind} />}
    </FormModal>
  );
}

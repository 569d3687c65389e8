import { useState } from "react";

import { api } from "../api/client";
import { useAction, useApi } from "../api/queries";
import type { Schemas } from "../api/types";
import { dotted, moment } from "../lib/format";
import { useWorkspace } from "../shell/session";
import { Button } from "../ui/Button";
import { FormModal, Modal, Secret } from "../ui/Modal";
import { Item, Section } from "../ui/Page";
import { words } from "./words";

/** SCIM's set-up, for an organisation's admins. */
export function Provisioning() {
  const { organisation_id, workspace_id } = useWorkspace();
  const status = useApi("get_directory", { organisation_id }).data;
  const [modal, setModal] = useState<"replace" | "stop">();
  const [made, setMade] = useState<Schemas["DirectoryToken"]>();
  const close = () => setModal(undefined);
  const createToken = () => {
    const at = { organisation_id, workspace_id: status?.workspace_id ?? workspace_id };
    return api("create_directory_token", at).then(setMade);
  };
  const starting = useAction(createToken);
  if (!status) return null;
  return (
    <Section title={words.scim} hint={words.scimHint}>
      <div className="card">
        {status.workspace === null ? (
          <Item title={words.scimOff} hint={words.scimOffHint}>
            <Button busy={starting.isPending} onClick={() => starting.mutate()}>
              {words.scimStart}
            </Button>
          </Item>
        ) : (
          <Item
            title={status.has_token ? words.scimOn(status.workspace) : words.scimNoToken}
            hint={dotted(
              words.scimCounts(status.people, status.groups),
              status.changed_at && words.scimChanged(moment(status.changed_at)),
            )}
          >
            <Button onClick={() => setModal("replace")}>{words.scimReplace}</Button>
            <Button onClick={() => setModal("stop")}>{words.scimStop}</Button>
          </Item>
        )}
      </div>
      {modal === "replace" && (
        <FormModal
          title={words.scimReplace}
          description={status.has_token ? words.scimReplaceHint : undefined}
          submit={words.scimReplace}
          action={createToken}
          onClose={close}
        />
      )}
      {modal === "stop" && (
        <FormModal
          title={words.scim}
          description={words.scimStopHint}
          submit={words.scimStop}
          danger
          action={() => api("disconnect_directory", { organisation_id })}
          onClose={close}
        />
      )}
      {made && !modal && (
        <Modal title={words.scim} description={words.scimGive} onClose={() => setMade(undefined)}>
          <div className="field">
            <small aria-hidden>{words.scimUrl}</small>
            <Secret label={words.scimUrl} value={made.url} />
          </div>
          <div className="field">
            <small aria-hidden>{words.scimToken}</small>
            <Secret label={words.scimToken} value={made.token} />
          </div>
        </Modal>
      )}
    </Section>
  );
}

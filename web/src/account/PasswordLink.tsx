import { useState } from "react";

import { api } from "../api/client";
import { useWorkspace } from "../shell/session";
import { Form } from "../ui/Form";
import { Modal, Secret } from "../ui/Modal";
import { words } from "./words";

/** For an organisation's admins. */
export function PasswordLink({
  person,
  onClose,
}: {
  person: { id: string; name: string };
  onClose: () => void;
}) {
  const { organisation_id } = useWorkspace();
  const [url, setUrl] = useState<string>();
  const create = async () =>
    setUrl((await api("create_password_link", { organisation_id, person_id: person.id })).url);
  return (
    <Modal
      title={words.passwordLink}
      description={url ? words.passOn : words.passwordLinkHint(person.name)}
      onClose={onClose}
    >
      {url ? (
        <Secret label={words.passwordLink} value={url} />
      ) : (
        <Form submit={words.createLink} action={create} onCancel={onClose} />
      )}
    </Modal>
  );
}

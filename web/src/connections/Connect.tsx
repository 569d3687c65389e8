import { useState } from "react";
import { useNavigate } from "react-router";

import { baseName } from "../access/names";
import { api } from "../api/client";
import type { KnowledgeBase, Schemas } from "../api/types";
import { t } from "../i18n";
import { useWorkspace } from "../shell/session";
import { Checkbox, Field, SelectField, type Values } from "../ui/Form";
import { Modal } from "../ui/Modal";
import { Segments } from "../ui/Segments";
import { ChoiceFields, choiceOf, CredentialFields, credentialsOf } from "./fields";
import { Previewed } from "./Previewed";
import { KINDS, words } from "./words";

const USUAL_ADDRESSES = { github: "https://github.com", gitlab: "https://gitlab.com", gitea: "" };

export function Connect({ bases, onClose }: { bases: KnowledgeBase[]; onClose: () => void }) {
  const { workspace_id, home } = useWorkspace();
  const navigate = useNavigate();
  const [kind, setKind] = useState<keyof typeof KINDS>("github");
  const [typedUrl, setUrl] = useState<string>();
  const [followsHost, setFollowsHost] = useState(true);
  const url = typedUrl ?? USUAL_ADDRESSES[kind];
  const managed = bases.filter(({ role }) => role === "manager");
  // An organisation's repositories are usually meant for a team, and the host says who reads each.
  const usual = managed.find(({ personal }) => !personal) ?? managed[0];

  const bodyOf = (values: Values): Schemas["NewConnection"] => ({
    kind,
    url,
    organisation: values.text("organisation"),
    credentials: credentialsOf(values),
    choice: choiceOf(values),
    permissions: followsHost ? "host" : "quoth",
  });
  const save = async (values: Values) => {
    const { id } = await api("connect", {
      workspace_id,
      knowledge_base_id: values.text("base"),
      body: bodyOf(values),
    });
    await navigate(`${home}/connections/${id}`);
  };
  return (
    <Modal title={words.connect} onClose={onClose}>
      <Previewed
        preview={(values) => api("preview_connection", { workspace_id, body: bodyOf(values) })}
        save={save}
        submit={words.import}
      >
        <Segments label={words.kind} options={KINDS} value={kind} onChange={setKind} />
        <div className="two-columns">
          <Field
            label={words.url}
            placeholder="https://git.example.com"
            inputMode="url"
            autoCapitalize="none"
            spellCheck={false}
            required
            value={url}
            onChange={(event) => setUrl(event.target.value)}
          />
          <Field
            label={kind === "gitlab" ? words.group : words.organisation}
            name="organisation"
            autoCapitalize="none"
            spellCheck={false}
            required
          />
        </div>
        <CredentialFields kind={kind} />
        <details>
          <summary>{words.choose}</summary>
          <div className="form">
            <ChoiceFields />
          </div>
        </details>
        <SelectField label={t.sources.addTo} name="base" defaultValue={usual?.id}>
          {managed.map((base) => (
            <option key={base.id} value={base.id}>
              {baseName(base)}
            </option>
          ))}
        </SelectField>
        <Checkbox
          label={words.followHost}
          hint={followsHost ? words.followHint : words.ownHint}
          checked={followsHost}
          onChange={(event) => setFollowsHost(event.target.checked)}
        />
      </Previewed>
    </Modal>
  );
}

import { useState } from "react";
import { useNavigate } from "react-router";

import { baseName } from "../access/names";
import { api } from "../api/client";
import type { KnowledgeBase, Schemas } from "../api/types";
import { t } from "../i18n";
import { useWorkspace } from "../shell/session";
import { Checkbox, Field, Form, SelectField, type Values } from "../ui/Form";
import { Modal } from "../ui/Modal";
import { Segments } from "../ui/Segments";
import { PlaceFields, ReaderFields, readersOf, SiteCredentialFields, siteCredentialsOf } from "./siteFields";
import { type SiteKind, siteWords } from "./siteWords";
import { words } from "./words";

const EXAMPLES = {
  confluence: "https://acme.atlassian.net/wiki",
  notion: "https://www.notion.so",
  drive: "https://drive.google.com",
  website: "https://docs.example.com/",
};
const KNOWN_ADDRESSES: [SiteKind, RegExp][] = [
  ["confluence", /^(https:\/\/)?[\w-]+\.atlassian\.net(\/|$)/],
  ["notion", /^(https:\/\/)?([\w-]+\.)?notion\.(so|com)(\/|$)/],
  ["drive", /^(https:\/\/)?(drive|docs)\.google\.com(\/|$)/],
];

interface Found {
  site: Pick<Schemas["NewSiteConnection"], "kind" | "url" | "credentials">;
  preview: Schemas["SitePreview"];
}

/** First the address and the credentials, and then a choice among what they show. Going back keeps what was typed. */
export function ConnectSite({ bases, onClose }: { bases: KnowledgeBase[]; onClose: () => void }) {
  const { workspace_id } = useWorkspace();
  const [kind, setKind] = useState<SiteKind>("confluence");
  const [found, setFound] = useState<Found>();
  const find = async (values: Values) => {
    const site = { kind, url: values.text("url"), credentials: siteCredentialsOf(values) };
    const preview = await api("preview_connection", { workspace_id, body: site });
    if ("places" in preview) setFound({ site, preview });
  };
  return (
    <Modal title={siteWords.connect} onClose={onClose}>
      <div hidden={found !== undefined}>
        <Form submit={siteWords.find} refreshes={false} action={find}>
          <Segments label={siteWords.kind} options={siteWords.kinds} value={kind} onChange={setKind} />
          <Field
            label={siteWords.url}
            hint={siteWords.urlHints[kind]}
            name="url"
            placeholder={EXAMPLES[kind]}
            inputMode="url"
            autoCapitalize="none"
            spellCheck={false}
            required
            onChange={({ target }) =>
              setKind(KNOWN_ADDRESSES.find(([, address]) => address.test(target.value.trim()))?.[0] ?? kind)
            }
          />
          <SiteCredentialFields kind={kind} required={kind !== "website"} />
        </Form>
      </div>
      {found && <Choose {...found} bases={bases} onBack={() => setFound(undefined)} />}
    </Modal>
  );
}

function Choose({ site, preview, bases, onBack }: Found & { bases: KnowledgeBase[]; onBack: () => void }) {
  const { workspace_id, home } = useWorkspace();
  const navigate = useNavigate();
  const managed = bases.filter(({ role }) => role === "manager");
  const [baseId, setBaseId] = useState((managed.find(({ personal }) => !personal) ?? managed[0])?.id ?? "");
  const [chosen, setChosen] = useState<string[] | null>(null);
  const [follows, setFollows] = useState(preview.follows_host);
  const save = async (values: Values) => {
    const { id } = await api("connect", {
      workspace_id,
      knowledge_base_id: baseId,
      body: {
        ...site,
        ...readersOf(values),
        places: chosen ?? [],
        name: values.text("name").trim() || null,
        permissions: follows ? "host" : "quoth",
      },
    });
    await navigate(`${home}/connections/${id}`);
  };
  return (
    <Form
      submit={words.import}
      action={save}
      onCancel={onBack}
      cancel={words.back}
      disabled={chosen?.length === 0}
    >
      <PlaceFields found={preview.places} chosen={chosen} onChange={setChosen} />
      {site.kind !== "website" && <small>{siteWords.deeper}</small>}
      <div className="two-columns">
        <Field label={t.common.name} name="name" defaultValue={preview.name} maxLength={100} autoFocus />
        <SelectField
          label={t.sources.addTo}
          value={baseId}
          onChange={({ target }) => setBaseId(target.value)}
        >
          {managed.map((base) => (
            <option key={base.id} value={base.id}>
              {baseName(base)}
            </option>
          ))}
        </SelectField>
      </div>
      {preview.follows_host && (
        <Checkbox
          label={siteWords.follow(siteWords.kinds[site.kind])}
          hint={follows ? siteWords.followHint : undefined}
          checked={follows}
          onChange={({ target }) => setFollows(target.checked)}
        />
      )}
      {!follows && (
        <ReaderFields
          hint={preview.follows_host ? siteWords.ownHint : siteWords.untold}
          isPersonal={managed.some(({ id, personal }) => id === baseId && personal)}
        />
      )}
    </Form>
  );
}

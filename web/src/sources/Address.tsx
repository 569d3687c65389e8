import { useState } from "react";

import type { Schemas } from "../api/types";
import { t, translated } from "../i18n";
import { Field, Options, SelectField, type Values } from "../ui/Form";
import { CredentialFields } from "./Credentials";

type Settings = Schemas["SourceSettings"];
type HostKind = NonNullable<Schemas["SourceChange"]["host_kind"]>;

const words = translated(
  {
    url: "Git URL",
    moved:
      "Stored credentials are removed if this is another host, or if someone else entered them and this is another repository.",
    links: "Links to the host",
    kind: "Kind of host",
    auto: "Tell from the URL",
    page: "Repository’s web page",
    pageHint: "Only if it differs from the URL, as it may with SSH.",
  },
  {
    url: "Git 地址",
    moved: "若改为其他主机，或凭据由他人填写且改为其他仓库，已保存的凭据将被移除。",
    links: "指向主机的链接",
    kind: "主机类型",
    auto: "根据地址判断",
    page: "仓库的网页地址",
    pageHint: "仅在与 Git 地址不同时填写，例如使用 SSH 时。",
  },
);
const KINDS: Record<HostKind, string> = {
  auto: words.auto,
  github: "GitHub",
  gitlab: "GitLab",
  gitea: "Gitea / Forgejo",
  bitbucket: "Bitbucket Cloud",
  "bitbucket-dc": "Bitbucket Data Center",
  azure: "Azure DevOps",
};

/** A Git URL with its credentials, and what its links need. */
export function AddressFields({ settings }: { settings: Settings }) {
  const [url, setUrl] = useState(settings.location);
  const isMoved = url.trim() !== settings.location;
  return (
    <>
      <Field
        label={words.url}
        name="url"
        value={url}
        onChange={(event) => setUrl(event.target.value)}
        spellCheck={false}
        required
      />
      <CredentialFields url={url} />
      {settings.has_credentials && <small>{isMoved ? words.moved : t.sources.credentialsKept}</small>}
      <details>
        <summary>{words.links}</summary>
        <div className="form">
          <SelectField label={words.kind} name="host_kind" defaultValue={settings.host_kind ?? "auto"}>
            <Options labels={KINDS} />
          </SelectField>
          <Field
            label={words.page}
            hint={words.pageHint}
            name="web_url"
            type="url"
            defaultValue={settings.web_url ?? ""}
          />
        </div>
      </details>
    </>
  );
}

/** Only what was changed. */
export function addressOf({ text }: Values, settings: Settings) {
  const changed = (name: string, old: string | null) => {
    const typed = text(name).trim() || "auto";
    return typed === (old ?? "auto") ? null : typed;
  };
  return {
    url: changed("url", settings.location),
    host_kind: changed("host_kind", settings.host_kind) as HostKind | null,
    web_url: changed("web_url", settings.web_url),
  };
}

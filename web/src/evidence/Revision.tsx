import { ExternalLink, GitBranch, Tag } from "lucide-react";

import { t } from "../i18n";
import { shortRevision } from "../lib/format";

export function refLabel(named?: string | null) {
  const [, kind, name] = /^(branch|tag):(.+)$/.exec(named ?? "") ?? [];
  return name && (kind === "tag" ? t.evidence.tag(name) : t.evidence.branch(name));
}

export function RevisionBadge({ revision, named }: { revision: string; named?: string | null }) {
  const label = refLabel(named);
  return (
    <>
      {label && (
        <span className="badge">
          {named?.startsWith("tag:") ? <Tag aria-hidden /> : <GitBranch aria-hidden />} {label}
        </span>
      )}
      <span className="badge mono" title={revision}>
        {shortRevision(revision)}
      </span>
    </>
  );
}

export const isGitLab = (url: string) => /\/-\/(?:blob|commit)\//.test(url);

export function UpstreamLink({ url }: { url: string }) {
  return (
    <a className="button plain" href={url} target="_blank" rel="noopener noreferrer">
      <ExternalLink aria-hidden /> {isGitLab(url) ? "GitLab" : "GitHub"}
    </a>
  );
}

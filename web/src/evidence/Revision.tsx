import { ExternalLink, GitBranch, Tag } from "lucide-react";

import { t, translated } from "../i18n";
import { date, moment, shortRevision } from "../lib/format";

export const pageWords = translated(
  { edited: (day: string) => `Edited ${day}`, open: "Open at the site" },
  { edited: (day: string) => `编辑于 ${day}`, open: "在站点中打开" },
);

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

/** When a site's page was last edited, as of the text that is shown. */
export function Edited({ at }: { at?: string | null }) {
  return (
    at && (
      <time className="badge" dateTime={at} title={moment(at)}>
        {pageWords.edited(date(at))}
      </time>
    )
  );
}

export const isGitLab = (url: string) => /\/-\/(?:blob|commit)\//.test(url);

function hostOf(url: string) {
  if (isGitLab(url)) return "GitLab";
  const host = /^\w+:\/\/([^/:]+)/.exec(url)?.[1];
  return host === "github.com" || url.includes("/blob/") ? "GitHub" : host;
}

export function UpstreamLink({ url, isPage }: { url: string; isPage?: boolean }) {
  return (
    <a className="button plain" href={url} target="_blank" rel="noopener noreferrer">
      <ExternalLink aria-hidden /> {isPage ? pageWords.open : hostOf(url)}
    </a>
  );
}

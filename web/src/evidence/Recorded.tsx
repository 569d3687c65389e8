import { FileCode } from "lucide-react";
import { Link } from "react-router";

import type { Schemas } from "../api/types";
import { Diff } from "../code/Diff";
import { printable } from "../code/languages";
import { t } from "../i18n";
import { Notice } from "../ui/Notice";
import { browseUrl } from "./place";
import { RevisionBadge, UpstreamLink } from "./Revision";

type Kind = Schemas["RestrictedEvidence"]["kind"];

export const isRecorded = (kind: Kind) => kind === "commit" || kind === "diff";

/** What a commit recorded: its message, or a hunk of its changes. */
export function Recorded({ kind, text, most }: { kind: Kind; text: string; most?: number }) {
  if (kind === "diff") return <Diff text={text} most={most} />;
  return <p className="commit-message">{text.split("\n").slice(1, most).map(printable).join("\n")}</p>;
}

export function RecordedEvidence({ evidence }: { evidence: Schemas["SourceEvidence"] }) {
  const { workspace_id, source_id, kind, path, revision, base } = evidence;
  const isDeleted = /^@@ \S+ \+\d+,0 /.test(evidence.text);
  const spot = path && !isDeleted ? { path, lines: `${evidence.start_line}-${evidence.end_line}` } : null;
  return (
    <>
      <div className="evidence-facts">
        <p className="path">
          <strong>{evidence.source}</strong> {path && `/ ${path}`}
        </p>
        <div className="row wrap">
          {base && (
            <>
              <RevisionBadge revision={base} /> →
            </>
          )}
          <RevisionBadge revision={revision} />
        </div>
        {evidence.state === "gone" && <Notice tone="warning">{t.evidence.commitGone}</Notice>}
      </div>
      <div className="scroller excerpt" tabIndex={0}>
        <Recorded kind={kind} text={evidence.text} />
      </div>
      <footer className="evidence-actions">
        <Link className="button plain" to={browseUrl(workspace_id, source_id, { ...spot, revision })}>
          <FileCode aria-hidden /> {spot ? t.evidence.openFile : t.evidence.browseCommit}
        </Link>
        {evidence.upstream_url && <UpstreamLink url={evidence.upstream_url} />}
      </footer>
    </>
  );
}

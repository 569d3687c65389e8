import { Files, Folder, FolderGit2, Globe, MessagesSquare } from "lucide-react";
import { Link } from "react-router";

import type { Source } from "../api/types";
import { lookUp, t } from "../i18n";
import { ago, dotted, number } from "../lib/format";
import { useWorkspace } from "../shell/session";
import { uploads } from "./uploads";

const ICONS = { git: FolderGit2, folder: Folder, uploads: Files, threads: MessagesSquare, site: Globe };

export function SourceItem({ source }: { source: Source }) {
  const { home } = useWorkspace();
  const Icon = ICONS[source.kind];
  const problems = (source.skipped_count ?? 0) + (uploads.useValue()[source.id]?.failures.length ?? 0);
  return (
    <Link className="item" to={`${home}/sources/${source.id}`}>
      <Icon aria-hidden />
      <div className="grow">
        <div className="item-title clip">{source.name}</div>
        <small>
          {source.settings?.error ??
            dotted(
              source.kind === "site" ? t.common.pages(source.files) : t.common.files(source.files),
              !source.rights.includes("read") &&
                (source.rights.includes("ask") ? t.access.youAsk : t.access.youManage),
              problems > 0 && t.sources.skippedCount(problems),
              source.synced_at && t.sources.synced(ago(source.synced_at)),
            )}
        </small>
      </div>
      <SourceStatus source={source} />
    </Link>
  );
}

export function SourceStatus({ source }: { source: Source }) {
  const sending = uploads.useValue()[source.id];
  const work = sending && sending.done < sending.total ? { stage: "uploading", ...sending } : source.work;
  if (work) {
    const stage = lookUp(t.sources.stages, work.stage) ?? t.sources.stages.waiting;
    return (
      <span className="work">
        <small>
          {stage} {work.total ? `${number(work.done ?? 0)} / ${number(work.total)}` : ""}
        </small>
        <progress
          aria-label={stage}
          max={work.total || undefined}
          value={work.total ? (work.done ?? 0) : undefined}
        />
      </span>
    );
  }
  if (source.settings?.error) return <span className="badge bad">{t.sources.syncFailed}</span>;
  const state = source.text_state === "ready" ? source.search_state : source.text_state;
  return (
    <span className={`badge ${state === "ready" ? "good" : state === "failed" ? "bad" : ""}`}>
      {t.sources.states[state]}
    </span>
  );
}

import "./wiki.css";

import { History as HistoryIcon, Pencil } from "lucide-react";
import { useState } from "react";
import { Link, useParams } from "react-router";

import { api, ApiError } from "../api/client";
import { UNCACHED, useApi } from "../api/queries";
import type { Schemas } from "../api/types";
import { placeOf } from "../evidence/place";
import { t } from "../i18n";
import { FeedbackButton } from "../knowledge/FeedbackButton";
import { ago, dotted, shownPath } from "../lib/format";
import { useWorkspace } from "../shell/session";
import { Button } from "../ui/Button";
import { Checkbox, type Values } from "../ui/Form";
import { Loaded } from "../ui/Loaded";
import { FormModal } from "../ui/Modal";
import { Notice } from "../ui/Notice";
import { Section, TopBar } from "../ui/Page";
import { Body, type Citation, CitedLines } from "./Body";
import { Contents } from "./Contents";
import { DisagreementsOfPage } from "./Disagreements";
import { drafts, Editor } from "./Editor";
import { History } from "./History";
import { Badges, PAGE_LANGUAGE, PageLink, WHOLE_PAGE } from "./links";
import { w } from "./words";

type Shown = Schemas["WikiPageText"];

const isStale = (error: unknown) => error instanceof ApiError && error.problem.code === "wiki_stale";
const isReleased = (page?: Shown) => page?.info.written_by === "person" && !page.info.is_held;

export default function WikiPage() {
  const { id = "" } = useParams();
  return <OnePage key={id} page_id={id} />;
}

function OnePage({ page_id }: { page_id: string }) {
  const { workspace_id, home } = useWorkspace();
  const query = useApi(
    "read_wiki_page",
    { workspace_id, page_id, max_tokens: WHOLE_PAGE, language: PAGE_LANGUAGE },
    {
      ...UNCACHED,
      refetchInterval: ({ state }) => (isStale(state.error) ? 1000 : isReleased(state.data) ? 2000 : 15_000),
    },
  );
  // An edit in progress outlasts whatever happens to the page meanwhile.
  const [editing, setEditing] = useState<Shown | undefined>(drafts.get(page_id)?.base);
  const [showsHistory, setShowsHistory] = useState(false);
  const page = query.error ? undefined : query.data;
  const title = page?.info.title ?? t.nav.wiki;
  const actions = page && page.info.kind !== "passage" && !editing && (
    <>
      <Button
        look="quiet"
        icon={showsHistory ? undefined : HistoryIcon}
        onClick={() => setShowsHistory(!showsHistory)}
      >
        {showsHistory ? w.backToPage : w.history}
      </Button>
      {page.reference && !showsHistory && <FeedbackButton reference={page.reference} />}
      {page.may_edit && page.next_line === null && (
        <Button icon={Pencil} onClick={() => setEditing(page)}>
          {t.common.edit}
        </Button>
      )}
    </>
  );
  const stopEditing = () => {
    drafts.delete(page_id);
    setEditing(undefined);
    setShowsHistory(false);
  };

  return (
    <>
      <TopBar title={title} actions={actions}>
        <h1 className="grow crumbs">
          <Link to={`${home}/wiki`}>{t.nav.wiki}</Link>
          <span aria-hidden>/</span>
          <strong>{page?.info.title ?? "…"}</strong>
        </h1>
      </TopBar>
      <div className="scroller wiki-beside" tabIndex={0}>
        <div>
          <div className="page">
            {editing ? (
              <Editor base={editing} latest={query.data} onClose={stopEditing} />
            ) : isStale(query.error) ? (
              <Notice>{w.catchingUp}</Notice>
            ) : (
              <Loaded query={query}>
                {(loaded) =>
                  showsHistory ? (
                    <History page={loaded} onRestored={() => setShowsHistory(false)} />
                  ) : (
                    <Article page={loaded} />
                  )
                }
              </Loaded>
            )}
          </div>
          {page && !editing && !showsHistory && <Contents key={page.info.number} page={page} />}
        </div>
      </div>
    </>
  );
}

function Article({ page }: { page: Shown }) {
  const { workspace_id } = useWorkspace();
  const { info } = page;
  const [use, setUse] = useState<Citation>();
  const [isReleasing, setReleasing] = useState(false);
  const release = ({ all }: Values) =>
    api("release_wiki_page", {
      workspace_id,
      page_id: page.id,
      body: { expected_version: info.number, forget: all("forget").length > 0 },
    });
  const made = page.created_at && [w.authors[info.written_by], w.version(info.number), ago(page.created_at)];
  return (
    <>
      <header className="wiki-header">
        <h2>{info.title}</h2>
        <div className="row wrap">
          <small>{dotted(w.kinds[info.kind], ...info.sources, ...(made || []))}</small>
          <Badges page={info} />
          {(info.is_held ? page.may_edit : isReleased(page) && page.may_manage) && (
            <Button look="quiet" onClick={() => setReleasing(true)}>
              {w.release}
            </Button>
          )}
        </div>
      </header>
      {info.is_stale && <Notice tone="warning">{w[whyStale(info)]}</Notice>}
      {hasModelsLines(page) && <Notice>{page.own_lines.length > 0 ? w.partlyByModel : w.byModel}</Notice>}
      <Body page={page} />
      {page.next_line !== null && <Notice>{w.tooLong}</Notice>}
      {info.disagreements > 0 && <DisagreementsOfPage page_id={page.id} />}
      {page.uses.length > 0 && (
        <Section title={w.usedIn}>
          <ul className="wiki-links">
            {page.uses.map((each) => (
              <li key={each.marker}>
                <Button onClick={() => setUse(each)}>
                  {shownPath(each.path)} <span className="muted">{placeOf(each)}</span>
                </Button>
              </li>
            ))}
          </ul>
        </Section>
      )}
      {page.backlinks.length > 0 && (
        <Section title={w.linkedFrom}>
          <ul className="wiki-links">
            {page.backlinks.map((linking) => (
              <li key={linking.id}>
                <PageLink page={linking} />
              </li>
            ))}
          </ul>
        </Section>
      )}
      {use && <CitedLines cited={use} onClose={() => setUse(undefined)} />}
      {isReleasing && (
        <FormModal
          title={w.release}
          description={w.releaseHint}
          submit={w.release}
          action={release}
          onClose={() => setReleasing(false)}
        >
          {page.may_manage && <Checkbox name="forget" label={w.forget} hint={w.forgetHint} />}
        </FormModal>
      )}
    </>
  );
}

const MODELS_KINDS = ["chapter", "topic", "decision", "digest"];

/** An edit or a restored version counts as a person's, though a model's lines may stand in it. */
function hasModelsLines({ info, text, own_lines }: Shown) {
  const isModels = (line: string, index: number) =>
    line.includes("](cite:") && !own_lines.includes(index + 1);
  return info.written_by === "model" || (MODELS_KINDS.includes(info.kind) && text.split("\n").some(isModels));
}

function whyStale(info: { kind: string; is_held: boolean; written_by: string }) {
  if (info.written_by === "person" && !info.is_held) return "releasedEdit";
  return info.kind === "chapter" ? "staleChapter" : "staleEdit";
}

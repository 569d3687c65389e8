import { useQuery } from "@tanstack/react-query";
import { Search, SearchX } from "lucide-react";
import { type SubmitEvent, useState } from "react";
import { useLocation, useSearchParams } from "react-router";

import { api } from "../api/client";
import { UNCACHED, useApi } from "../api/queries";
import { t } from "../i18n";
import { gap } from "./gaps";
import { LinkPrompt } from "../linking/LinkPrompt";
import { useWorkspace } from "../shell/session";
import { Button } from "../ui/Button";
import { Checkbox } from "../ui/Form";
import { Loaded } from "../ui/Loaded";
import { Empty, Notice } from "../ui/Notice";
import { Page } from "../ui/Page";
import { Segments } from "../ui/Segments";
import { Hits } from "./Hits";
import type { Asked } from "./matching";

const [FEW, MOST] = [30, 200];

/** The address holds the whole search, so it can be shared and Back returns to it. */
export default function SearchPage() {
  const { workspace_id } = useWorkspace();
  const [params, setParams] = useSearchParams();
  const param = (name: string) => params.get(name) ?? "";
  const mode = (["exact", "regex"] as const).find((known) => known === param("mode")) ?? "ranked";
  const asked: Asked = { query: param("q"), mode, ignore_case: param("case") !== "1" };
  const [typed, setTyped] = useState({ q: asked.query, glob: param("glob"), from: params });
  if (typed.from !== params) setTyped({ q: asked.query, glob: param("glob"), from: params });
  const listed = useApi("list_sources", { workspace_id }, { refetchInterval: 10_000 });
  const sources = listed.data?.filter(({ rights }) => rights.includes("read"));

  const change = (changes: Record<string, string>) =>
    setParams(
      Object.entries({
        ...Object.fromEntries(params),
        q: typed.q,
        glob: typed.glob,
        all: "",
        ...changes,
      }).filter(([, value]) => value),
    );
  const submit = (event: SubmitEvent) => {
    event.preventDefault();
    change({});
  };

  return (
    <Page title={t.nav.search}>
      <LinkPrompt />
      <form className="search-form" role="search" onSubmit={submit}>
        <div className="search-box">
          <Search aria-hidden />
          <input
            type="search"
            className={mode === "ranked" ? undefined : "mono"}
            aria-label={t.nav.search}
            placeholder={t.search.placeholders[mode]}
            autoFocus
            autoCapitalize="none"
            spellCheck={false}
            value={typed.q}
            onChange={(event) => setTyped({ ...typed, q: event.target.value })}
          />
          <Button type="submit" look="primary">
            {t.nav.search}
          </Button>
        </div>
        <div className="row wrap">
          <Segments
            label={t.search.mode}
            options={t.search.modes}
            value={mode}
            onChange={(next) => change({ mode: next })}
          />
          <select
            aria-label={t.nav.sources}
            value={param("in")}
            onChange={(event) => change({ in: event.target.value })}
          >
            <option value="">{t.ask.allSources}</option>
            {sources?.map(({ id, name }) => (
              <option key={id} value={id}>
                {name}
              </option>
            ))}
          </select>
          <input
            className="grow"
            aria-label={t.search.paths}
            placeholder={t.search.pathsExample}
            autoCapitalize="none"
            value={typed.glob}
            onChange={(event) => setTyped({ ...typed, glob: event.target.value })}
          />
          {mode !== "ranked" && (
            <Checkbox
              label={t.search.matchCase}
              checked={!asked.ignore_case}
              onChange={(event) => change({ case: event.target.checked ? "1" : "" })}
            />
          )}
        </div>
      </form>
      {sources?.length === 0 ? (
        <Empty icon={Search} title={t.search.nothingToSearch}>
          {t.search.nothingToSearchHint}
        </Empty>
      ) : asked.query.trim() ? (
        <Loaded query={{ ...listed, data: sources }}>
          {(readable) => (
            <Results
              readable={readable.map(({ id }) => id)}
              asked={asked}
              source={param("in")}
              globs={param("glob")}
              onMore={param("all") ? undefined : () => change({ all: "1" })}
            />
          )}
        </Loaded>
      ) : (
        <Empty icon={Search} title={t.search.title}>
          {t.search.hints[mode]}
        </Empty>
      )}
    </Page>
  );
}

function Results({
  readable,
  asked,
  source,
  globs,
  onMore,
}: {
  readable: string[];
  asked: Asked;
  source: string;
  globs: string;
  onMore?: () => void;
}) {
  const { workspace_id } = useWorkspace();
  // A comma inside braces belongs to its pattern.
  const patterns = (globs.match(/(?:\{[^}]*\}|[^,])+/g) ?? [])
    .map((pattern) => pattern.trim())
    .filter(Boolean);
  const body = { ...asked, sources: source ? [source] : null, globs: patterns, limit: onMore ? FEW : MOST };
  const { key: submission } = useLocation();
  const results = useQuery({
    // Searching again, or a change in what may be read, drops the results and asks the server.
    queryKey: ["search", { workspace_id, body }, submission, readable],
    queryFn: ({ signal }) => api("search", { workspace_id, body }, signal),
    ...UNCACHED,
  });
  return (
    <Loaded query={results}>
      {({ hits, total, total_is_exact, degraded, left_out }) => (
        <div className="results">
          {degraded.map((code) => (
            <Notice key={code}>{gap(code, left_out)}</Notice>
          ))}
          {hits.length === 0 ? (
            <Empty icon={SearchX} title={t.search.none}>
              {t.search.noneHint}
            </Empty>
          ) : (
            <small role="status">
              {asked.mode === "ranked"
                ? t.search.best(hits.length)
                : t.search.count(hits.length, total, total_is_exact)}
            </small>
          )}
          <Hits hits={hits} asked={asked} />
          {onMore && hits.length >= FEW && <Button onClick={onMore}>{t.common.showMore}</Button>}
        </div>
      )}
    </Loaded>
  );
}

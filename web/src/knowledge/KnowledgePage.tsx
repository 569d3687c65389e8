import { useQuery } from "@tanstack/react-query";
import { BookOpenText, Search, SearchX, X } from "lucide-react";
import { useLocation, useSearchParams } from "react-router";

import { api } from "../api/client";
import { UNCACHED } from "../api/queries";
import type { Schemas } from "../api/types";
import { t } from "../i18n";
import { fileName } from "../lib/format";
import { gap } from "../search/gaps";
import { useWorkspace } from "../shell/session";
import { Button } from "../ui/Button";
import { Options } from "../ui/Form";
import { Loaded } from "../ui/Loaded";
import { Empty, Notice } from "../ui/Notice";
import { Page } from "../ui/Page";
import { Segments } from "../ui/Segments";
import { Found } from "./Found";
import { type Linker, Reader } from "./Reader";
import { words } from "./words";

const BUDGET = { limit: 12, max_tokens: 6000 };
const KINDS = ["code", "document", "wiki", "memory", "guide"] as const;

/** The address holds the search and what is being read, so Back returns to either. */
export default function KnowledgePage() {
  const [params, setParams] = useSearchParams();
  const { q = "", in: within, read, ...rest } = Object.fromEntries(params) as Partial<Record<string, string>>;
  const scope = (["personal", "team"] as const).find((known) => known === rest.scope) ?? "all";
  const barred = within ? ["memory", "guide"] : scope === "team" ? ["memory"] : [];
  const kinds = KINDS.filter((known) => !barred.includes(known));
  const kind = kinds.find((known) => known === rest.kind);
  const linkTo: Linker = (changes) =>
    `?${new URLSearchParams(Object.entries({ ...Object.fromEntries(params), ...changes }).filter(([, value]) => value))}`;
  const change = (changes: Record<string, string>) => setParams(linkTo(changes));

  if (read) {
    return (
      <Page title={t.nav.knowledge}>
        <Reader key={read} reference={read} linkTo={linkTo} />
      </Page>
    );
  }
  return (
    <Page title={t.nav.knowledge}>
      <form
        className="search-form"
        role="search"
        onSubmit={(event) => {
          event.preventDefault();
          change({ q: new FormData(event.currentTarget).get("q") as string });
        }}
      >
        <div className="search-box">
          <Search aria-hidden />
          <input
            key={q}
            type="search"
            name="q"
            aria-label={t.nav.search}
            placeholder={words.placeholder}
            defaultValue={q}
            maxLength={4000}
            autoFocus
          />
          <Button type="submit" look="primary">
            {t.nav.search}
          </Button>
        </div>
        <div className="row wrap">
          <Segments
            label={words.scope}
            options={words.scopes}
            value={scope}
            onChange={(next) => change({ scope: next })}
          />
          <select
            aria-label={words.kind}
            value={kind ?? ""}
            onChange={(event) => change({ kind: event.target.value })}
          >
            <Options
              labels={{ "": words.anyKind, ...Object.fromEntries(kinds.map((k) => [k, words.kinds[k]])) }}
            />
          </select>
          {within && (
            <Button icon={X} onClick={() => change({ in: "" })}>
              {words.only(fileName(within))}
            </Button>
          )}
        </div>
      </form>
      {q.trim() ? (
        <Results
          body={{ query: q, scope, kinds: kind && [kind], document_ids: within ? [within] : null, ...BUDGET }}
          linkTo={linkTo}
        />
      ) : (
        <Empty icon={BookOpenText} title={words.title}>
          {words.hint}
        </Empty>
      )}
    </Page>
  );
}

function Results({ body, linkTo }: { body: Schemas["KnowledgeQuery"]; linkTo: Linker }) {
  const { workspace_id } = useWorkspace();
  const results = useQuery({
    queryKey: ["search_knowledge", workspace_id, body, useLocation().key],
    queryFn: ({ signal }) => api("search_knowledge", { workspace_id, body }, signal),
    ...UNCACHED,
  });
  return (
    <Loaded query={results}>
      {({ hits, manifest }) => (
        <div className="results">
          {manifest.degraded.map((code) => (
            <Notice key={code}>{gap(code, manifest.left_out)}</Notice>
          ))}
          {hits.map((hit) => (
            <Found key={hit.reference.id} hit={hit} to={linkTo({ read: hit.reference.id })} />
          ))}
          {hits.length === 0 && (
            <Empty icon={SearchX} title={t.search.none}>
              {words.noneHint}
            </Empty>
          )}
          {manifest.omitted > 0 && <small role="status">{words.omitted(manifest.omitted)}</small>}
        </div>
      )}
    </Loaded>
  );
}

import { Link } from "react-router";

import type { Schemas } from "../api/types";
import { language } from "../i18n";
import { dotted } from "../lib/format";
import { useWorkspace } from "../shell/session";
import { Item } from "../ui/Page";
import { w } from "./words";

export type PageInfo = Schemas["WikiPageInfo"];

/** The most that the API gives at once. */
export const WHOLE_PAGE = 200_000;

/** The language in which the compiler's headings are asked for. */
export const PAGE_LANGUAGE = language === "en" ? "en" : "zh";

export const wikiUrl = (workspaceId: string, pageId: string) => `/w/${workspaceId}/wiki/${pageId}`;

export function PageLink({ page }: { page: PageInfo }) {
  return <Link to={wikiUrl(useWorkspace().workspace_id, page.id)}>{page.title}</Link>;
}

export function Badges({ page }: { page: PageInfo }) {
  return (
    <>
      {page.disagreements > 0 && <span className="badge bad">{w.badges.disputed}</span>}
      {page.is_held && <span className="badge">{w.badges.edited}</span>}
      {page.is_stale && <span className="badge bad">{w.badges.stale}</span>}
    </>
  );
}

export function PageItem({ page, text }: { page: PageInfo; text?: string }) {
  const hint = (
    <>
      {dotted(w.kinds[page.kind], ...page.sources, page.written_by === "model" && w.authors.model)}
      {text && <span className="wiki-snippet">{text}</span>}
    </>
  );
  return (
    <Item title={<PageLink page={page} />} hint={hint}>
      <Badges page={page} />
    </Item>
  );
}

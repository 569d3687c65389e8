import { Plug } from "lucide-react";
import { Link } from "react-router";

import { useApi } from "../api/queries";
import type { Schemas } from "../api/types";
import { t } from "../i18n";
import { dotted } from "../lib/format";
import { useWorkspace } from "../shell/session";
import { siteWords } from "./siteWords";
import { KINDS, words } from "./words";

export type Connection = Schemas["ConnectionInfo"];

export const KIND_NAMES = { ...KINDS, ...siteWords.kinds };
export const sizeOf = ({ counts }: Connection) => Object.values(counts).reduce((sum, each) => sum + each, 0);
const isBusy = ({ is_listing, counts, site }: Connection) =>
  is_listing || Boolean(site?.is_indexing) || Boolean(counts.importing);
export const pollWhileBusy = (connections: Connection[] = []) => (connections.some(isBusy) ? 1500 : 15_000);

export function useConnections() {
  return useApi(
    "list_connections",
    { workspace_id: useWorkspace().workspace_id },
    { refetchInterval: ({ state }) => pollWhileBusy(state.data) },
  );
}

export function ConnectionItem({ connection }: { connection: Connection }) {
  const { id, name, kind, url, site, knowledge_base } = connection;
  return (
    <Link className="item" to={`${useWorkspace().home}/connections/${id}`}>
      <Plug aria-hidden />
      <div className="grow">
        <div className="item-title clip">{name}</div>
        <small>
          {dotted(
            KIND_NAMES[kind],
            new URL(url).host,
            (site ? t.common.pages : words.count)(sizeOf(connection)),
            knowledge_base,
          )}
        </small>
      </div>
      <ConnectionStatus connection={connection} />
    </Link>
  );
}

export function ConnectionStatus({ connection }: { connection: Connection }) {
  const { importing = 0, failed = 0 } = connection.counts;
  const all = sizeOf(connection);
  if (connection.error?.retry_at) return <span className="badge">{words.throttled}</span>;
  if (connection.error && !connection.is_listing) return <span className="badge bad">{words.failed}</span>;
  if (isBusy(connection)) {
    // While a site is being listed, how many pages it has is not known.
    const soFar = connection.listed_so_far;
    const isCounted = importing > 0 && !soFar;
    const asking = soFar ? siteWords.listing(soFar) : words.listing;
    const uncounted = connection.is_listing ? asking : siteWords.indexing;
    const label = isCounted ? words.progress(all - importing, all) : uncounted;
    return (
      <span className="work">
        <small>{label}</small>
        <progress aria-label={label} {...(isCounted ? { max: all, value: all - importing } : {})} />
      </span>
    );
  }
  if (failed)
    return <span className="badge bad">{(connection.site ? siteWords : words).someFailed(failed)}</span>;
  return <span className="badge good">{words.upToDate}</span>;
}

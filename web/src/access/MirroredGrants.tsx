import { Server, X } from "lucide-react";

import { api } from "../api/client";
import { useAction, useApi } from "../api/queries";
import type { Schemas, Source } from "../api/types";
import { dotted, moment } from "../lib/format";
import { hostName } from "../linking/start";
import { useWorkspace } from "../shell/session";
import { IconButton } from "../ui/Button";
import { Item } from "../ui/Page";
import { AddHolder, HolderItem, nameOf, useHolders } from "./holders";
import { words } from "./words";

interface Props {
  source: Source;
  readers: Schemas["HostReaders"];
  sharedInto: string[];
}

/** In the Share dialog of a source whose host says who reads it. Sharing only brings it within more people's reach. */
export function MirroredGrants({ source, readers, sharedInto }: Props) {
  const [{ workspace_id }, holders] = [useWorkspace(), useHolders()];
  const at = { workspace_id, source_id: source.id };
  const bases = useApi("list_knowledge_bases", { workspace_id }).data ?? [];
  const unsharing = useAction((knowledge_base_id: string) =>
    api("unshare_source", { ...at, knowledge_base_id }),
  );
  const holding = [...source.knowledge_base_ids, ...sharedInto];
  const candidates = holders.filter(({ id }) =>
    bases.some(
      (base) => base.id === id && base.role === "manager" && !base.personal && !holding.includes(id),
    ),
  );
  const who = readers.is_public
    ? words.publicThere
    : readers.every_account
      ? words.everyAccount
      : words.hostAccounts(readers.accounts);
  return (
    <div className="card access-rows">
      <Item
        lead={
          <span className="avatar">
            <Server aria-hidden />
          </span>
        }
        title={hostName(readers.host)}
        hint={
          readers.is_confirmed && readers.expires_at
            ? dotted(who, words.holdsUntil(moment(readers.expires_at)))
            : words.obstacles.host_not_asked
        }
      />
      {sharedInto.map((id) => {
        const named = nameOf(holders, { kind: "knowledge_base", id });
        return (
          <HolderItem key={id} holder={{ ...named, hint: words.onlyIfHostAllows }}>
            <IconButton icon={X} label={words.unshare(named.name)} onClick={() => unsharing.mutate(id)} />
          </HolderItem>
        );
      })}
      <AddHolder
        label={words.shareInto}
        from={candidates}
        add={({ id }) => api("share_source", { ...at, knowledge_base_id: id, body: { grant_access: false } })}
      />
    </div>
  );
}

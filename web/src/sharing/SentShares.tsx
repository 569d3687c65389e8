import { type ReactNode, useState } from "react";
import { Link } from "react-router";

import { api } from "../api/client";
import { useApi } from "../api/queries";
import type { Schemas } from "../api/types";
import { t } from "../i18n";
import { date, dotted } from "../lib/format";
import { Button } from "../ui/Button";
import { Loaded } from "../ui/Loaded";
import { FormModal } from "../ui/Modal";
import { Item, Section } from "../ui/Page";
import { words } from "./words";

const limit = 50;

export function OwnShares() {
  const [offset, setOffset] = useState(0);
  return (
    <Section title={words.own}>
      <Loaded query={useApi("list_own_shares", { offset, limit })}>
        {(shares) => (
          <Shares
            {...{ shares, offset, setOffset }}
            none={words.ownNone}
            title={(share) => (
              <Link to={`/w/${share.workspace_id}/c/${share.conversation_id}`}>{share.question}</Link>
            )}
            end={(share_id) => api("end_own_share", { share_id })}
          />
        )}
      </Loaded>
    </Section>
  );
}

export function OrganisationShares(at: { organisation_id: string }) {
  const [offset, setOffset] = useState(0);
  return (
    <Section title={words.all} hint={words.allHint}>
      <Loaded query={useApi("list_organisation_shares", { ...at, offset, limit })}>
        {(shares) => (
          <Shares
            {...{ shares, offset, setOffset }}
            none={words.allNone}
            title={(share) => t.sharing.by(share.owner_name || t.sharing.someone)}
            end={(link_id) => api("end_organisation_share", { ...at, link_id })}
          />
        )}
      </Loaded>
    </Section>
  );
}

interface Props<Share> {
  shares: Share[];
  offset: number;
  setOffset: (offset: number) => void;
  none: string;
  title: (share: Share) => ReactNode;
  end: (id: string) => Promise<unknown>;
}

function Shares<Share extends Schemas["ShareRecord"]>({ shares, offset, setOffset, ...props }: Props<Share>) {
  const [ending, setEnding] = useState<string>();
  return (
    <>
      {shares.length > 0 && (
        <div className="card">
          {shares.map((share) => (
            <Item
              key={share.id}
              title={props.title(share)}
              hint={dotted(
                date(share.shared_at),
                share.is_open ? words.audiences[share.audience] : words.closed,
                words.openedBy(share.opened_by),
              )}
            >
              <Button onClick={() => setEnding(share.id)}>{t.sharing.stop}</Button>
            </Item>
          ))}
        </div>
      )}
      {shares.length + offset === 0 && <small>{props.none}</small>}
      {(offset > 0 || shares.length === limit) && (
        <div className="row">
          {offset > 0 && <Button onClick={() => setOffset(offset - limit)}>{words.newer}</Button>}
          {shares.length === limit && (
            <Button onClick={() => setOffset(offset + limit)}>{words.older}</Button>
          )}
        </div>
      )}
      {ending && (
        <FormModal
          title={t.sharing.stop}
          description={words.endHint}
          submit={t.sharing.stop}
          danger
          action={() => props.end(ending)}
          onClose={() => setEnding(undefined)}
        />
      )}
    </>
  );
}

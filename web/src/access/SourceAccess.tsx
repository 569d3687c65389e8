import { X } from "lucide-react";
import { useState } from "react";

import { api } from "../api/client";
import { useAction, useApi } from "../api/queries";
import type { Holder, Source } from "../api/types";
import { t } from "../i18n";
import { useWorkspace } from "../shell/session";
import { IconButton } from "../ui/Button";
import { Checkbox } from "../ui/Form";
import { Loaded } from "../ui/Loaded";
import { Section } from "../ui/Page";
import { AddHolder, HolderItem, nameOf, useHolders } from "./holders";

export function SourceAccess({ source }: { source: Source }) {
  const { workspace_id } = useWorkspace();
  const at = { workspace_id, source_id: source.id };
  const [access, holders] = [useApi("get_source_access", at), useHolders()];
  const bases = useApi("list_knowledge_bases", { workspace_id }).data ?? [];
  const [grant_access, setGrantAccess] = useState(true);
  const revoking = useAction(({ kind, id }: Holder) => api("revoke_source", { ...at, kind, holder_id: id }));
  const unsharing = useAction((knowledge_base_id: string) =>
    api("unshare_source", { ...at, knowledge_base_id }),
  );
  const holdsIt = (id: string) => source.knowledge_base_ids.includes(id);
  const targets = holders.filter(
    ({ id }) => !holdsIt(id) && bases.some((base) => base.id === id && base.role === "manager"),
  );

  return (
    <Loaded query={access}>
      {({ readers, shared_into }) => (
        <>
          <Section title={t.access.readers} hint={t.access.readersHint}>
            <div className="card">
              {readers
                .map((reader) => nameOf(holders, reader))
                .map((reader) => (
                  <HolderItem key={reader.id} holder={reader}>
                    <IconButton
                      icon={X}
                      label={t.common.removeNamed(reader.name)}
                      onClick={() => revoking.mutate(reader)}
                    />
                  </HolderItem>
                ))}
              <AddHolder
                label={t.access.addReader}
                from={holders.filter(
                  ({ kind, id }) =>
                    (kind !== "knowledge_base" || holdsIt(id)) && !readers.some((reader) => reader.id === id),
                )}
                add={({ kind, id }) => api("grant_source", { ...at, kind, holder_id: id })}
              />
            </div>
          </Section>
          <Section title={t.access.sharedInto} hint={t.access.sharedIntoHint}>
            <div className="card">
              {shared_into
                .map((id) => nameOf(holders, { kind: "knowledge_base", id }))
                .map((base) => (
                  <HolderItem key={base.id} holder={{ ...base, hint: null }}>
                    <IconButton
                      icon={X}
                      label={t.access.unshare(base.name)}
                      onClick={() => unsharing.mutate(base.id)}
                    />
                  </HolderItem>
                ))}
              <AddHolder
                label={t.access.shareInto}
                from={targets}
                add={({ id }) =>
                  api("share_source", { ...at, knowledge_base_id: id, body: { grant_access } })
                }
              >
                <Checkbox
                  label={t.access.alsoRead}
                  checked={grant_access}
                  onChange={(event) => setGrantAccess(event.target.checked)}
                />
              </AddHolder>
              {targets.length + shared_into.length === 0 && (
                <p className="item muted">{t.access.nowhereToShare}</p>
              )}
            </div>
          </Section>
        </>
      )}
    </Loaded>
  );
}

import { useState } from "react";

import { useApi } from "../api/queries";
import { language } from "../i18n";
import { dotted, moment } from "../lib/format";
import { type AuditFilter, AuditFilters } from "../organisation/AuditFilters";
import { Loaded } from "../ui/Loaded";
import { Item } from "../ui/Page";
import { usePaging } from "../ui/paging";
import { ConsolePage, Rows, useOrganisationName } from "./parts";
import { words } from "./words";

export function AuditPage() {
  const [{ page, pager, rewind }, organisationName] = [usePaging(), useOrganisationName()];
  const operators = useApi("list_operators", {}).data ?? [];
  const [filter, setFilter] = useState<AuditFilter>({});
  const change = (next: AuditFilter) => {
    setFilter(next);
    rewind();
  };
  return (
    <ConsolePage title={words.audit.title} hint={words.audit.hint}>
      <AuditFilters filter={filter} people={operators} onChange={change} />
      <Loaded query={useApi("list_all_audit_events", { ...filter, ...page, language })}>
        {(entries) => (
          <>
            <Rows>
              {entries.map(({ id, sentence, organisation_id, created_at }) => (
                <Item
                  key={id}
                  title={sentence}
                  hint={dotted(moment(created_at), organisationName(organisation_id))}
                />
              ))}
            </Rows>
            {pager(entries.length)}
          </>
        )}
      </Loaded>
    </ConsolePage>
  );
}

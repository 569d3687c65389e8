import { useApi } from "../api/queries";
import { lookUp, t } from "../i18n";
import { dotted, moment } from "../lib/format";
import { Loaded } from "../ui/Loaded";
import { Item } from "../ui/Page";
import { ConsolePage, Rows, useOrganisationName, usePaging } from "./parts";
import { words } from "./words";

export function AuditPage() {
  const said = words.audit;
  const [{ page, pager }, organisationName] = [usePaging(), useOrganisationName()];
  const operators = useApi("list_operators", {}).data ?? [];
  const show = (value: unknown) =>
    operators.find(({ id }) => id === value)?.name ??
    (typeof value === "string" ? value : JSON.stringify(value));
  return (
    <ConsolePage title={said.title} hint={said.hint}>
      <Loaded query={useApi("list_all_audit_events", page)}>
        {(entries) => (
          <>
            <Rows>
              {entries.map(({ id, action, actor_id, operator_id, organisation_id, detail, created_at }) => (
                <Item
                  key={id}
                  title={lookUp({ ...t.organisation.actions, ...said.actions }, action) ?? action}
                  hint={dotted(
                    moment(created_at),
                    show(operator_id ?? actor_id ?? said.commandLine),
                    organisationName(organisation_id),
                    ...Object.entries(detail).map(
                      ([key, value]) => `${key.replaceAll("_", " ")}: ${show(value)}`,
                    ),
                  )}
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

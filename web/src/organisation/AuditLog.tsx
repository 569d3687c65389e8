import { useHolders } from "../access/holders";
import { useApi } from "../api/queries";
import { lookUp, t, translated } from "../i18n";
import { dotted, moment } from "../lib/format";
import { useMe } from "../shell/session";
import { useSources } from "../sources/status";
import { Loaded } from "../ui/Loaded";
import { Item } from "../ui/Page";

const words = translated({ deleted: "A deleted account" }, { deleted: "已删除的账号" });

export function AuditLog(at: { organisation_id: string }) {
  const people = useApi("list_organisation_members", at).data ?? [];
  const named = [...people, ...useHolders(), ...(useSources().data ?? []), ...useMe().workspaces];
  // Entries hold ids. One stays an id where the reader cannot see what it names.
  const show = (value: unknown) =>
    named.find(({ id }) => id === value)?.name ?? (typeof value === "string" ? value : JSON.stringify(value));
  return (
    <Loaded query={useApi("list_audit_events", { ...at, limit: 200 })}>
      {(entries) => (
        <div className="card">
          {entries.map(({ id, actor_id, action, detail, created_at }) => (
            <Item
              key={id}
              title={lookUp(t.organisation.actions, action) ?? action}
              hint={dotted(
                moment(created_at),
                actor_id
                  ? show(actor_id)
                  : "deleted_actor" in detail
                    ? words.deleted
                    : t.organisation.operator,
                ...Object.entries(detail).map(
                  ([key, value]) => `${key.replaceAll("_", " ")}: ${show(value)}`,
                ),
              )}
            />
          ))}
          {entries.length === 0 && <p className="item muted">{t.common.none}</p>}
        </div>
      )}
    </Loaded>
  );
}

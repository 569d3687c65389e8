import { CheckCheck, GitCompareArrows, Inbox, MessageSquare, TriangleAlert } from "lucide-react";
import { Link } from "react-router";

import { api } from "../api/client";
import { useAction, useApi } from "../api/queries";
import { t } from "../i18n";
import { ago, dotted } from "../lib/format";
import { useWorkspace } from "../shell/session";
import { Button } from "../ui/Button";
import { Loaded } from "../ui/Loaded";
import { Empty } from "../ui/Notice";
import { Page } from "../ui/Page";

export function InboxPage() {
  const { workspace_id, home } = useWorkspace();
  const inbox = useApi("list_inbox", { workspace_id });
  const reading = useAction((entry_id?: string) =>
    entry_id ? api("mark_entry_read", { workspace_id, entry_id }) : api("mark_inbox_read", { workspace_id }),
  );
  const readAll = inbox.data?.some(({ unread }) => unread) && (
    <Button icon={CheckCheck} onClick={() => reading.mutate(undefined)}>
      {t.conversation.markAllRead}
    </Button>
  );
  return (
    <Page title={t.nav.inbox} actions={readAll}>
      <Loaded query={inbox}>
        {(items) =>
          items.length === 0 ? (
            <Empty icon={Inbox} title={t.conversation.inboxEmpty}>
              {t.conversation.inboxHint}
            </Empty>
          ) : (
            <div className="card">
              {items.map((item) => (
                <Link
                  key={item.id}
                  className={item.unread ? "item unread" : "item"}
                  to={
                    item.connection_id
                      ? `${home}/connections/${item.connection_id}`
                      : item.source_id
                        ? `${home}/sources/${item.source_id}`
                        : `${home}/c/${item.conversation_id ?? ""}`
                  }
                  onClick={() => item.unread && reading.mutate(item.id)}
                >
                  {(item.source_id ?? item.connection_id) ? (
                    <TriangleAlert className="bad" aria-hidden />
                  ) : item.kind === "outdated" ? (
                    <GitCompareArrows aria-hidden />
                  ) : (
                    <MessageSquare aria-hidden />
                  )}
                  <div className="grow">
                    <div className="clip">{item.title}</div>
                    <small>
                      {dotted(
                        (item.source_id ?? item.connection_id)
                          ? t.sources.syncFailed
                          : item.kind === "outdated"
                            ? t.outdated.title
                            : t.conversation.replied,
                        ago(item.created_at),
                        item.detail,
                      )}
                    </small>
                  </div>
                  {item.unread && <span className="dot" role="img" aria-label={t.conversation.unread} />}
                </Link>
              ))}
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}

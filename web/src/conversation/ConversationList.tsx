import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import { Search } from "lucide-react";
import { useState } from "react";
import { NavLink } from "react-router";

import { api } from "../api/client";
import { t } from "../i18n";
import { useDebounced } from "../lib/hooks";
import { useWorkspace } from "../shell/session";
import { Button } from "../ui/Button";

const PAGE = 50;

export function ConversationList() {
  const { workspace_id, home } = useWorkspace();
  const [typed, setTyped] = useState("");
  const q = useDebounced(typed.trim(), 200);
  const list = useInfiniteQuery({
    queryKey: ["list_conversations", { workspace_id, q }],
    queryFn: ({ pageParam, signal }) =>
      api("list_conversations", { workspace_id, q, after: pageParam, limit: PAGE }, signal),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page[PAGE - 1]?.id,
    placeholderData: keepPreviousData,
  });
  const conversations = list.data?.pages.flat();
  const isEmpty = conversations?.length === 0;
  return (
    <section>
      <h2>{t.conversation.list}</h2>
      {(!isEmpty || typed || q || list.isPlaceholderData) && (
        <label className="sidebar-search">
          <Search aria-hidden />
          <input
            type="search"
            aria-label={t.conversation.find}
            placeholder={t.conversation.find}
            maxLength={200}
            value={typed}
            onChange={(event) => setTyped(event.target.value)}
          />
        </label>
      )}
      {conversations?.map(({ id, title, unread }) => (
        <NavLink
          key={id}
          className={unread ? "nav-item unread" : "nav-item"}
          to={`${home}/c/${id}`}
          title={title}
        >
          <span className="grow clip">{title}</span>
          {unread && <span className="dot" role="img" aria-label={t.conversation.unread} />}
        </NavLink>
      ))}
      {isEmpty && <small>{q ? t.conversation.noneFound : t.conversation.noneYet}</small>}
      {list.hasNextPage && (
        <Button look="quiet" busy={list.isFetchingNextPage} onClick={() => void list.fetchNextPage()}>
          {t.common.showMore}
        </Button>
      )}
    </section>
  );
}

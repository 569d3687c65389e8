import { type ReactNode, useState } from "react";

import { t, translated } from "../i18n";
import { number } from "../lib/format";
import { Button } from "./Button";

const AT_FIRST = 20;
const AT_ONCE = 100;
const words = translated(
  { more: (left: string) => `Show more (${left} left)`, noMatch: "Nothing matches." },
  { more: (left) => `显示更多（还有 ${left} 项）`, noMatch: "没有匹配项。" },
);

interface Props<T> {
  items: T[];
  show: (item: T) => ReactNode;
  /** Shown after the items. */
  children?: ReactNode;
}

/** A card of named things. When there are many, it starts with a few, and has a filter. */
export function LongList<T extends { name: string }>({ items, show, children }: Props<T>) {
  const [filter, setFilter] = useState("");
  const [most, setMost] = useState(AT_FIRST);
  const matching = items.filter(({ name }) => name.toLowerCase().includes(filter.trim().toLowerCase()));
  return (
    <div className="card">
      {(items.length > AT_FIRST || filter) && (
        <div className="item">
          <input
            className="grow"
            type="search"
            aria-label={t.common.filter}
            placeholder={t.common.filter}
            value={filter}
            onChange={(event) => setFilter(event.target.value)}
            onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
          />
        </div>
      )}
      {matching.slice(0, most).map(show)}
      {filter && matching.length === 0 && <p className="item muted">{words.noMatch}</p>}
      {matching.length > most && (
        <div className="item">
          <Button onClick={() => setMost(most + AT_ONCE)}>
            {words.more(number(matching.length - most))}
          </Button>
        </div>
      )}
      {children}
    </div>
  );
}

import { useState } from "react";

import { translated } from "../i18n";
import { Button } from "./Button";

const words = translated({ previous: "Previous", next: "Next" }, { previous: "上一页", next: "下一页" });

export function usePaging(limit = 50) {
  const [offset, setOffset] = useState(0);
  /** Without a total, a full page is taken to have another after it. */
  const pager = (shown: number, total = Infinity) => {
    const hasMore = shown === limit && offset + limit < total;
    return (
      (offset > 0 || hasMore) && (
        <div className="row">
          <Button disabled={offset === 0} onClick={() => setOffset(offset - limit)}>
            {words.previous}
          </Button>
          <Button disabled={!hasMore} onClick={() => setOffset(offset + limit)}>
            {words.next}
          </Button>
        </div>
      )
    );
  };
  return { page: { offset, limit }, pager, rewind: () => setOffset(0) };
}

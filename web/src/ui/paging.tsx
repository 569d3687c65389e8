import { useState } from "react";

import { translated } from "../i18n";
import { Button } from "./Button";

const PAGE_SIZE = 50;
const words = translated({ previous: "Previous", next: "Next" }, { previous: "上一页", next: "下一页" });

export function usePaging() {
  const [offset, setOffset] = useState(0);
  const pager = (shown: number) =>
    (offset > 0 || shown === PAGE_SIZE) && (
      <div className="row">
        <Button disabled={offset === 0} onClick={() => setOffset(offset - PAGE_SIZE)}>
          {words.previous}
        </Button>
        <Button disabled={shown < PAGE_SIZE} onClick={() => setOffset(offset + PAGE_SIZE)}>
          {words.next}
        </Button>
      </div>
    );
  return { page: { offset, limit: PAGE_SIZE }, pager, rewind: () => setOffset(0) };
}

import { GitCompareArrows, RotateCcw } from "lucide-react";
import { useContext } from "react";

import { api } from "../api/client";
import { useAction } from "../api/queries";
import type { Turn } from "../api/types";
import { Opener } from "../evidence/opening";
import { t } from "../i18n";
import { useWorkspace } from "../shell/session";
import { Button } from "../ui/Button";
import { Notice } from "../ui/Notice";
import { addTurn } from "./turns";

export function Outdated({ turn: { conversation_id, question, citations, outdated } }: { turn: Turn }) {
  const { workspace_id } = useWorkspace();
  const opener = useContext(Opener);
  const asking = useAction(
    () => api("follow_up", { workspace_id, conversation_id, body: { question } }).then(addTurn),
    { refreshes: false },
  );
  return (
    <Notice tone="warning">
      <strong>{t.outdated.title}</strong>
      <p>{t.outdated.reason(outdated.length)}</p>
      <div className="row wrap outdated-actions">
        {citations
          .filter(({ id }) => outdated.includes(id))
          .map(({ id, marker }) => (
            <Button
              key={id}
              icon={GitCompareArrows}
              onClick={() => opener?.open({ id, marker, view: "changes" })}
            >
              {t.outdated.compare(marker)}
            </Button>
          ))}
        <Button icon={RotateCcw} busy={asking.isPending} onClick={() => asking.mutate()}>
          {t.outdated.askAgain}
        </Button>
      </div>
    </Notice>
  );
}

import { Brain } from "lucide-react";
import { Link } from "react-router";

import { api } from "../api/client";
import { refresh, useAction } from "../api/queries";
import type { Schemas } from "../api/types";
import { t } from "../i18n";
import { useWorkspace } from "../shell/session";
import { Button } from "../ui/Button";
import { Item } from "../ui/Page";

export function MemoryNote({ turn_id, note }: { turn_id: string; note: Schemas["MemoryNote"] }) {
  const { workspace_id, home } = useWorkspace();
  const settling = useAction(async (body: Schemas["Agreement"]) => {
    await api("settle_proposed_memory", { workspace_id, turn_id, body });
    await refresh("get_turn", { turn_id });
  });
  const lead = <Brain aria-hidden />;
  const { corrects } = note;
  const savedHint = [t.remembering.needsModel, note.has_conflicts ? t.remembering.hasConflicts : ""].join(
    " ",
  );
  const proposedHint = corrects ? (
    <>
      <s>{corrects.text}</s> → {note.text}
    </>
  ) : (
    note.text
  );
  return (
    <div className="card">
      {note.state === "saved" ? (
        <Item lead={lead} title={t.remembering.saved} hint={savedHint}>
          <Link className="button plain" to={`${home}/memory`}>
            {t.remembering.manage}
          </Link>
        </Item>
      ) : (
        <Item
          lead={lead}
          title={corrects ? t.remembering.proposedCorrection : t.remembering.proposed}
          hint={proposedHint}
        >
          <Button look="quiet" onClick={() => settling.mutate({ save: false })}>
            {t.remembering.decline}
          </Button>
          {corrects && (
            <Button look="quiet" onClick={() => settling.mutate({ save: true, keep_both: true })}>
              {t.remembering.keepBoth}
            </Button>
          )}
          <Button busy={settling.isPending} onClick={() => settling.mutate({ save: true })}>
            {corrects ? t.remembering.correct : t.remembering.agree}
          </Button>
        </Item>
      )}
    </div>
  );
}

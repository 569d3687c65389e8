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
  const settling = useAction(async (save: boolean) => {
    await api("settle_proposed_memory", { workspace_id, turn_id, body: { save } });
    await refresh("get_turn", { turn_id });
  });
  const lead = <Brain aria-hidden />;
  return (
    <div className="card">
      {note.state === "saved" ? (
        <Item lead={lead} title={t.remembering.saved} hint={note.has_conflicts && t.remembering.hasConflicts}>
          <Link className="button plain" to={`${home}/memory`}>
            {t.remembering.manage}
          </Link>
        </Item>
      ) : (
        <Item lead={lead} title={t.remembering.proposed} hint={note.text}>
          <Button look="quiet" onClick={() => settling.mutate(false)}>
            {t.remembering.decline}
          </Button>
          <Button busy={settling.isPending} onClick={() => settling.mutate(true)}>
            {t.remembering.agree}
          </Button>
        </Item>
      )}
    </div>
  );
}

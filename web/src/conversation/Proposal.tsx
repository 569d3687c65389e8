import { Check, GitBranch } from "lucide-react";
import { useState } from "react";

import { api } from "../api/client";
import { refresh } from "../api/queries";
import type { Schemas } from "../api/types";
import { t } from "../i18n";
import { Button } from "../ui/Button";
import { FormModal } from "../ui/Modal";
import { Item } from "../ui/Page";

export function Proposal({
  proposal,
  ...turn
}: {
  workspace_id: string;
  turn_id: string;
  proposal: Schemas["Proposal"];
}) {
  const [isConfirming, setConfirming] = useState(false);
  const change = (
    <>
      <code>{proposal.current ?? t.sources.defaultBranch}</code> → <code>{proposal.target}</code>
    </>
  );
  return (
    <div className="card">
      <Item lead={<GitBranch aria-hidden />} title={t.proposal.title(proposal.source)} hint={change}>
        {proposal.confirmed ? (
          <span className="row muted">
            <Check className="good" aria-hidden /> {t.proposal.done}
          </span>
        ) : (
          <Button onClick={() => setConfirming(true)}>{t.proposal.review}</Button>
        )}
      </Item>
      {isConfirming && (
        <FormModal
          title={t.proposal.title(proposal.source)}
          description={t.proposal.effect}
          submit={t.proposal.confirm}
          action={() => api("confirm_source_change", turn).then(() => refresh("get_turn", turn))}
          onClose={() => setConfirming(false)}
        >
          <p>{change}</p>
        </FormModal>
      )}
    </div>
  );
}

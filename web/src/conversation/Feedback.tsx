import { ThumbsDown, ThumbsUp } from "lucide-react";
import { useState } from "react";

import { api } from "../api/client";
import { refresh, useAction } from "../api/queries";
import type { Schemas, Turn } from "../api/types";
import { t } from "../i18n";
import { useWorkspace } from "../shell/session";
import { Button, IconButton } from "../ui/Button";
import { Checkbox, TextField } from "../ui/Form";
import { FormModal } from "../ui/Modal";
import { Notice } from "../ui/Notice";

type Given = Schemas["FeedbackRequest"];
type Reason = NonNullable<Given["reasons"]>[number];

export function Feedback({ turn: { id: turn_id, feedback } }: { turn: Turn }) {
  const { workspace_id } = useWorkspace();
  const [isReporting, setReporting] = useState(false);
  const give = async (body: Given | null) => {
    await (body
      ? api("give_feedback", { workspace_id, turn_id, body })
      : api("withdraw_feedback", { workspace_id, turn_id }));
    await refresh("get_turn", { turn_id });
  };
  const giving = useAction(give, { refreshes: false });
  const [isHelpful, isProblem] = [feedback?.rating === "helpful", feedback?.rating === "problem"];
  const reasons: Record<Reason, string> = t.feedback.reasons;
  const close = () => setReporting(false);
  return (
    <>
      <IconButton
        icon={ThumbsUp}
        label={t.feedback.helpful}
        aria-pressed={isHelpful}
        onClick={() => giving.mutate(isHelpful ? null : { rating: "helpful" })}
      />
      <IconButton
        icon={ThumbsDown}
        label={t.feedback.problem}
        aria-pressed={isProblem}
        onClick={() => setReporting(true)}
      />
      {isReporting && (
        <FormModal
          title={t.feedback.problem}
          submit={t.feedback.send}
          refreshes={false}
          action={({ text, all }) =>
            give({ rating: "problem", reasons: all("reason") as Reason[], comment: text("comment") })
          }
          onClose={close}
        >
          <fieldset className="two-columns">
            <legend>{t.feedback.what}</legend>
            {Object.entries(reasons).map(([reason, label]) => (
              <Checkbox
                key={reason}
                name="reason"
                value={reason}
                label={label}
                defaultChecked={feedback?.reasons.includes(reason)}
              />
            ))}
          </fieldset>
          <TextField
            label={t.feedback.comment}
            name="comment"
            maxLength={2000}
            defaultValue={feedback?.comment}
          />
          <Notice>{t.feedback.disclosure}</Notice>
          {isProblem && (
            <Button onClick={() => giving.mutate(null, { onSuccess: close })}>{t.feedback.withdraw}</Button>
          )}
        </FormModal>
      )}
    </>
  );
}

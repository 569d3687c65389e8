import { useState } from "react";

import { api } from "../api/client";
import { UNCACHED, useApi } from "../api/queries";
import type { Schemas } from "../api/types";
import { useWorkspace } from "../shell/session";
import { Checkbox, Form, SelectField, type Values } from "../ui/Form";
import { Loaded } from "../ui/Loaded";
import { Modal } from "../ui/Modal";
import { Notice } from "../ui/Notice";
import { toast } from "../ui/Toasts";
import { Corrections, correctionsIn, placeOf } from "./Corrections";
import { words } from "./words";

interface Props {
  turn_id: string;
  onClose: () => void;
}

export default function PublishModal({ turn_id, onClose }: Props) {
  const { workspace_id } = useWorkspace();
  const once = { ...UNCACHED, staleTime: Infinity };
  const draft = useApi("draft_verified_answer", { workspace_id, turn_id }, once);
  const kept = useApi("list_verified_answers", { workspace_id }, UNCACHED).data?.filter(
    ({ may_keep }) => may_keep,
  );
  return (
    <Modal title={words.publish} description={words.publishHint} onClose={onClose}>
      <Loaded query={draft}>
        {(loaded) => <Publishing draft={loaded} kept={kept ?? []} turn_id={turn_id} onClose={onClose} />}
      </Loaded>
    </Modal>
  );
}

function Publishing(props: Props & { draft: Schemas["VerifiedDraft"]; kept: Schemas["VerifiedSummary"][] }) {
  const { draft, kept, turn_id, onClose } = props;
  const { workspace_id } = useWorkspace();
  const [replacedId, setReplacedId] = useState("");
  const replaced = kept.find(({ id }) => id === replacedId);
  const publish = async (values: Values) => {
    const body = correctionsIn(values);
    if (replaced) {
      const ids = { workspace_id, verified_id: replaced.id };
      const { stamp } = await api("get_verified_answer", ids);
      await api("confirm_verified_answer", { ...ids, body: { ...body, stamp, turn_id } });
    } else await api("publish_verified_answer", { workspace_id, turn_id, body });
    toast(words.published);
    onClose();
  };
  return (
    <Form submit={words.submit} action={publish} onCancel={onClose}>
      {kept.length > 0 && (
        <SelectField
          label={words.replaces}
          value={replacedId}
          onChange={({ target }) => setReplacedId(target.value)}
        >
          <option value="">{words.asNew}</option>
          {kept.map(({ id, questions }) => (
            <option key={id} value={id}>
              {words.inPlaceOf(questions[0] ?? "")}
            </option>
          ))}
        </SelectField>
      )}
      {draft.is_follow_up && !replaced && <Notice tone="warning">{words.isFollowUp}</Notice>}
      <Corrections
        questions={replaced?.questions ?? [draft.question.replace(/\s+/g, " ")]}
        text={draft.text}
        uncited={draft.uncited_sources}
      />
      {draft.used_memories && (
        <Checkbox name="memories" label={words.memories} hint={words.memoriesHint} required />
      )}
      <small>{draft.citations.map(placeOf).join(" · ")}</small>
    </Form>
  );
}

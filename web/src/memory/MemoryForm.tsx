import { api } from "../api/client";
import type { Schemas } from "../api/types";
import { t } from "../i18n";
import { useWorkspace } from "../shell/session";
import { Field, TextField, type Values } from "../ui/Form";
import { FormModal } from "../ui/Modal";
import { words } from "./words";

// A day starts at the reader's own midnight.
const startOf = (day: string) => (day ? new Date(`${day}T00:00`).toISOString() : null);
// Swedish writes dates as a date field wants them.
const dayIfAhead = (moment?: string | null) =>
  moment && Date.parse(moment) > Date.now() ? new Date(moment).toLocaleDateString("sv") : "";

export function MemoryForm({ corrects, onClose }: { corrects?: Schemas["Related"]; onClose: () => void }) {
  const { workspace_id } = useWorkspace();
  const save = ({ text }: Values) => {
    const body = {
      text: text("text"),
      valid_from: startOf(text("from")),
      valid_until: startOf(text("until")),
    };
    return corrects
      ? api("correct_memory", { workspace_id, memory_id: corrects.id, body })
      : api("add_memory", { workspace_id, body });
  };
  return (
    <FormModal
      title={corrects ? words.correctTitle : words.add}
      description={corrects && words.correctHint}
      submit={t.common.save}
      action={save}
      onClose={onClose}
    >
      <TextField
        label={words.text}
        name="text"
        placeholder={words.example}
        defaultValue={corrects?.text}
        maxLength={1000}
        required
      />
      <div className="two-columns">
        <Field label={words.from} name="from" type="date" defaultValue={dayIfAhead(corrects?.valid_from)} />
        <Field
          label={words.until}
          name="until"
          type="date"
          defaultValue={dayIfAhead(corrects?.valid_until)}
        />
      </div>
    </FormModal>
  );
}

import { api } from "../api/client";
import type { Schemas } from "../api/types";
import { t } from "../i18n";
import { useWorkspace } from "../shell/session";
import { Field, TextField, type Values } from "../ui/Form";
import { FormModal } from "../ui/Modal";
import { lastMoment } from "./dates";
import { words } from "./words";

// A day runs between the reader's own midnights.
const startOf = (day: string) => (day ? new Date(`${day}T00:00`).toISOString() : null);
const endOf = (day: string) => (day ? new Date(new Date(`${day}T00:00`).setHours(24)).toISOString() : null);
// Swedish writes dates as a date field wants them.
const dayOf = (moment: string) => new Date(moment).toLocaleDateString("sv");
const isAhead = (moment: string) => Date.parse(moment) > Date.now();

/** The days that a correction keeps: both of an ended memory, or else those still to come. */
function daysKept(memory?: Schemas["Related"]) {
  if (!memory) return { from: "", until: "" };
  const { valid_from, valid_until } = memory;
  const hasEnded = valid_until && !isAhead(valid_until);
  return {
    from: hasEnded || isAhead(valid_from) ? dayOf(valid_from) : "",
    until: valid_until ? dayOf(lastMoment(valid_until)) : "",
  };
}

export function MemoryForm({ corrects, onClose }: { corrects?: Schemas["Related"]; onClose: () => void }) {
  const { workspace_id } = useWorkspace();
  const kept = daysKept(corrects);
  const save = ({ text }: Values) => {
    const body = {
      text: text("text"),
      // A day that was not changed is left out, so that its time is kept too.
      valid_from: text("from") === kept.from ? undefined : startOf(text("from")),
      valid_until: text("until") === kept.until ? undefined : endOf(text("until")),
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
        <Field label={words.from} name="from" type="date" defaultValue={kept.from} />
        <Field label={words.until} name="until" type="date" defaultValue={kept.until} />
      </div>
    </FormModal>
  );
}

import { useState } from "react";

import { api } from "../api/client";
import { UNCACHED, useApi } from "../api/queries";
import type { Schemas } from "../api/types";
import { t } from "../i18n";
import { useWorkspace } from "../shell/session";
import { Checkbox, Field, Form, SelectField, TextField, type Values } from "../ui/Form";
import { Loaded } from "../ui/Loaded";
import { Modal } from "../ui/Modal";
import { Notice } from "../ui/Notice";
import { tw } from "./tourWords";
import { w } from "./words";

const OUTLINE_CHARACTERS = 8000;
const USUAL_MONTHLY_CALLS = 60;

interface Props {
  source_id: string;
  onClose: () => void;
}

export function TourModal({ source_id, onClose }: Props) {
  const { workspace_id } = useWorkspace();
  const policy = useApi("get_qa_policy", { workspace_id });
  const tour = useApi("get_tour", { workspace_id, source_id }, UNCACHED);
  return (
    <Modal title={tw.settings} onClose={onClose}>
      <Loaded query={policy}>
        {({ models }) => {
          const usable = models.filter(
            (model) =>
              model.available && model.answerer === "explore" && !model.withheld_sources.includes(source_id),
          );
          return (
            <Loaded query={tour}>
              {(loaded) => (
                <Settings tour={loaded} names={usable.map(({ name }) => name)} onClose={onClose} />
              )}
            </Loaded>
          );
        }}
      </Loaded>
    </Modal>
  );
}

function Settings(props: { tour: Schemas["WikiTour"]; names: string[]; onClose: () => void }) {
  const { tour, onClose } = props;
  const at = { workspace_id: useWorkspace().workspace_id, source_id: tour.source_id };
  const budget = tour.standing_budget;
  const names = [...new Set([...(budget ? [budget.model] : []), ...props.names])];
  const [isStanding, setStanding] = useState(budget !== null);

  const save = async ({ text }: Values) => {
    await api("steer_tour", { ...at, body: { text: text("outline") } });
    const body = {
      model: text("model"),
      max_calls: Number(text("calls")),
      max_credits: text("credits").trim() || null,
    };
    // Setting it again would make another manager's budget this one's expense.
    const isSame =
      budget?.model === body.model &&
      budget.max_calls === body.max_calls &&
      budget.max_credits === body.max_credits;
    if (!isStanding) await api("end_standing_budget", at);
    else if (!isSame) await api("set_standing_budget", { ...at, body });
    onClose();
  };

  return (
    <Form submit={t.common.save} onCancel={onClose} action={save}>
      {tour.outline_file && <Notice>{tw.fromFile(tour.outline_file)}</Notice>}
      <TextField
        label={tw.outline}
        hint={tw.outlineHint}
        name="outline"
        rows={8}
        maxLength={OUTLINE_CHARACTERS}
        defaultValue={tour.outline_file ? "" : tour.outline}
        placeholder={
          tour.outline_file ? tour.outline : tour.chapters.map(({ title }) => `## ${title}`).join("\n")
        }
      />
      <Checkbox
        label={tw.standing}
        hint={names.length > 0 ? tw.standingHint : w.noModel}
        disabled={names.length === 0}
        checked={isStanding}
        onChange={() => setStanding(!isStanding)}
      />
      {isStanding && (
        <>
          <SelectField label={w.model} name="model">
            {names.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </SelectField>
          <Field
            label={tw.monthlyCalls}
            hint={budget ? tw.usedThisMonth(budget.calls) : undefined}
            name="calls"
            type="number"
            min={1}
            required
            defaultValue={budget?.max_calls ?? USUAL_MONTHLY_CALLS}
          />
          <Field
            label={tw.monthlyCredits}
            name="credits"
            inputMode="decimal"
            defaultValue={budget?.max_credits ?? ""}
          />
        </>
      )}
    </Form>
  );
}

import { useState } from "react";

import { api } from "../api/client";
import { UNCACHED, useApi } from "../api/queries";
import { bytes, credits } from "../lib/format";
import { useWorkspace } from "../shell/session";
import { Checkbox, Field, Form, Options, SelectField } from "../ui/Form";
import { Loaded } from "../ui/Loaded";
import { Modal } from "../ui/Modal";
import { Notice } from "../ui/Notice";
import { tw } from "./tourWords";
import { w } from "./words";

interface Props {
  source_id: string;
  onClose: () => void;
}

export function RunModal({ source_id, onClose }: Props) {
  const { workspace_id } = useWorkspace();
  return (
    <Modal title={w.write} description={w.writeHint} onClose={onClose}>
      <Loaded query={useApi("get_qa_policy", { workspace_id })}>
        {({ models }) => {
          const usable = models.filter(
            (model) =>
              model.available && model.answerer !== "quotes" && !model.withheld_sources.includes(source_id),
          );
          if (usable.length === 0) return <Notice>{w.noModel}</Notice>;
          return <Choices {...{ source_id, onClose }} names={usable.map((model) => model.name)} />;
        }}
      </Loaded>
    </Modal>
  );
}

/** Nothing can be started before its estimate is on screen. */
function Choices({ source_id, names, onClose }: Props & { names: string[] }) {
  const at = { workspace_id: useWorkspace().workspace_id, source_id };
  const [model, setModel] = useState(names[0]);
  const [debate, setDebate] = useState(false);
  const [part, setPart] = useState("");
  const only = part === "tour" || part === "topics" ? part : null;
  return (
    <div className="form">
      <SelectField label={w.model} value={model} onChange={(event) => setModel(event.target.value)}>
        {names.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </SelectField>
      <SelectField label={tw.what} value={part} onChange={(event) => setPart(event.target.value)}>
        <Options labels={tw.parts} />
      </SelectField>
      {only !== "tour" && (
        <Checkbox label={w.debate} hint={w.debateHint} checked={debate} onChange={() => setDebate(!debate)} />
      )}
      <Loaded query={useApi("estimate_wiki_run", { ...at, model, debate, only }, UNCACHED)}>
        {(estimate) => (
          <Form
            submit={w.start}
            onCancel={onClose}
            action={async ({ text }) => {
              const budget = {
                max_calls: Number(text("calls")),
                max_credits: text("credits").trim() || null,
              };
              await api("start_wiki_run", { ...at, body: { model, debate, only, ...budget } });
              onClose();
            }}
          >
            <Notice>
              {w.estimate(estimate.calls, bytes(estimate.input_bytes))}{" "}
              {estimate.credits !== null && w.cost(credits(estimate.credits))}{" "}
              {only !== "topics" &&
                (estimate.writes_tour
                  ? tw.toWrite(estimate.chapters, estimate.outdated_sections)
                  : tw.noTools)}{" "}
              {estimate.kept_batches > 0 && w.kept(estimate.kept_batches)}
            </Notice>
            <Field
              label={w.maxCalls}
              name="calls"
              type="number"
              min={1}
              required
              defaultValue={estimate.default_calls}
            />
            {estimate.credits !== null && <Field label={w.maxCredits} name="credits" inputMode="decimal" />}
          </Form>
        )}
      </Loaded>
    </div>
  );
}

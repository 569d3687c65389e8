import { useState } from "react";

import { UNCACHED, useAction, useApi } from "../api/queries";
import type { Schemas } from "../api/types";
import { lookUp, t } from "../i18n";
import { dotted, moment } from "../lib/format";
import { Options } from "../ui/Form";
import { Loaded } from "../ui/Loaded";
import { Item } from "../ui/Page";
import { Segments } from "../ui/Segments";
import { Facts } from "./Facts";
import { ConsolePage, Rows } from "./parts";
import { change } from "./passkeys";
import { words } from "./words";

type Report = Schemas["ProblemReport"];

// A citation opens only for a member, so its number alone is shown.
const MARKER_LINK = /\(quoth-citation:\/\/\w+\)/g;
const said = words.feedback;

export function FeedbackPage() {
  const [state, setState] = useState<Report["state"]>("new");
  return (
    <ConsolePage title={said.title} hint={said.hint}>
      <Segments label={said.state} options={said.states} value={state} onChange={setState} />
      <Loaded query={useApi("list_problem_reports", { state }, UNCACHED)}>
        {(reports) =>
          reports.length ? (
            reports.map((report) => <Reported key={report.id} {...report} />)
          ) : (
            <Rows>{[]}</Rows>
          )
        }
      </Loaded>
    </ConsolePage>
  );
}

function Reported({ id, state, reasons, comment, snapshot, updated_at }: Report) {
  const moving = useAction((next: Report["state"]) =>
    change("triage_problem_report", { feedback_id: id, body: { state: next } }),
  );
  const { question, answer, ...rest } = snapshot as { question: string; answer: string };
  const title = dotted(...reasons.map((reason) => lookUp(t.feedback.reasons, reason) ?? reason));
  return (
    <article className="card">
      <Item title={title || said.noReason} hint={dotted(id, moment(updated_at))}>
        <select
          aria-label={said.state}
          value={state}
          onChange={(event) => moving.mutate(event.target.value as Report["state"])}
        >
          <Options labels={said.states} />
        </select>
      </Item>
      <Facts labels={said.facts} values={{ comment, question, answer: answer.replace(MARKER_LINK, "") }} />
      <details>
        <summary>{said.details}</summary>
        <pre>{JSON.stringify(rest, null, 2)}</pre>
      </details>
    </article>
  );
}

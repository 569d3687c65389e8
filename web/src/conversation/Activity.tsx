import { Check, ChevronRight, CircleAlert, CircleStop, SearchX } from "lucide-react";
import { type ReactNode, useState } from "react";

import type { Turn } from "../api/types";
import { lookUp, t } from "../i18n";
import { credits, dotted, number } from "../lib/format";
import { gap } from "../search/gaps";
import { Spinner } from "../ui/Button";
import { Notice } from "../ui/Notice";
import type { Live } from "./live";
import { isActive } from "./turns";
import { words } from "./words";

const STEPS_SHOWN = 6;
const ICONS: Record<Turn["status"], ReactNode> = {
  queued: <Spinner />,
  preparing: <Spinner />,
  generating: <Spinner />,
  completed: <Check className="good" aria-hidden />,
  no_answer: <SearchX aria-hidden />,
  failed: <CircleAlert className="bad" aria-hidden />,
  canceled: <CircleStop aria-hidden />,
};

const counted = ({ stage, count }: Turn["activity"]["steps"][number]) =>
  t.activity.stages[stage] + (count > 1 ? ` ×${count}` : "");

/** By name, for someone who is told the names. */
function latestSteps({ activity }: Turn, live?: Live) {
  const steps = live?.steps.some(({ subject }) => subject)
    ? live.steps.map(
        ({ stage, subject }) =>
          (subject && lookUp(words.steps, stage)?.(subject)) || t.activity.stages[stage],
      )
    : activity.steps.map(counted);
  return steps.slice(-STEPS_SHOWN);
}

/** Open while it runs and whenever there is something to act on. Only a clean answer folds it to a line. */
export function Activity({ turn, live, children }: { turn: Turn; live?: Live; children: ReactNode }) {
  const { status, activity, usage, warnings } = turn;
  const [isOpen, setOpen] = useState(status !== "completed" || warnings.length > 0);
  const isRunning = isActive(turn);
  const isWriting = isRunning && Boolean(live?.claims.length);
  const steps = isRunning ? latestSteps(turn, live) : activity.steps.map(counted);
  const { searching = 0, reading = 0 } = activity.totals;
  const counts = dotted(
    searching > 0 && t.activity.searches(searching),
    reading > 0 && t.activity.reads(reading),
    activity.sources_read > 0 && t.common.sources(activity.sources_read),
  );
  return (
    <div className="activity">
      <button
        className="activity-line"
        aria-expanded={isOpen}
        disabled={isRunning}
        onClick={() => setOpen(!isOpen)}
      >
        {ICONS[status]}
        <strong>{isWriting ? words.writing : t.activity.statuses[status]}</strong>
        <span className="clip">{counts}</span>
        {!isRunning && <ChevronRight className="chevron" aria-hidden />}
      </button>
      {isOpen && !isWriting && (
        <div className="activity-body">
          {steps.length > 0 && (
            <ol className={isRunning ? "steps running" : "steps"}>
              {steps.map((step, index) => (
                <li key={index} className="clip">
                  {step}
                </li>
              ))}
            </ol>
          )}
          {!isRunning && usage.calls > 0 && (
            <small>
              {dotted(
                t.activity.usage(usage.calls, number(usage.input_tokens), number(usage.output_tokens)),
                usage.cost && t.common.credits(credits(usage.cost)),
                usage.estimated_calls > 0 && t.spending.estimated,
              )}
            </small>
          )}
          {warnings.map((code) => (
            <Notice key={code} tone="warning">
              {lookUp(t.activity.warnings, code) ?? code}
            </Notice>
          ))}
          {children}
        </div>
      )}
      {turn.degraded.map((code) => (
        <small key={code} className="degraded">
          {gap(code, turn.left_out)}
        </small>
      ))}
    </div>
  );
}

import { Check, ChevronRight, CircleAlert, CircleStop, SearchX } from "lucide-react";
import { type ReactNode, useState } from "react";

import type { Turn } from "../api/types";
import { lookUp, t } from "../i18n";
import { credits, dotted, number } from "../lib/format";
import { Spinner } from "../ui/Button";
import { Notice } from "../ui/Notice";
import { isActive } from "./turns";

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

/** Open while it runs and whenever there is something to act on. Only a clean answer folds it to a line. */
export function Activity({ turn, children }: { turn: Turn; children: ReactNode }) {
  const { status, activity, usage, warnings } = turn;
  const [isOpen, setOpen] = useState(status !== "completed" || warnings.length > 0);
  const isRunning = isActive(turn);
  const steps = isRunning ? activity.steps.slice(-STEPS_SHOWN) : activity.steps;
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
        <strong>{t.activity.statuses[status]}</strong>
        <span className="clip">{counts}</span>
        {!isRunning && <ChevronRight className="chevron" aria-hidden />}
      </button>
      {isOpen && (
        <div className="activity-body">
          {steps.length > 0 && (
            <ol className={isRunning ? "steps running" : "steps"}>
              {steps.map(({ stage, count }, index) => (
                <li key={index}>
                  {t.activity.stages[stage]}
                  {count > 1 && ` ×${count}`}
                </li>
              ))}
            </ol>
          )}
          {!isRunning && usage.calls > 0 && (
            <small>
              {dotted(
                t.activity.usage(usage.calls, number(usage.input_tokens), number(usage.output_tokens)),
                usage.cost && t.common.credits(credits(usage.cost)),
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
          {lookUp(t.activity.degraded, code) ?? code}
        </small>
      ))}
    </div>
  );
}

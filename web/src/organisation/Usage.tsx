import { Download } from "lucide-react";
import { useState } from "react";

import { urlOf } from "../api/client";
import { useApi } from "../api/queries";
import type { Schemas } from "../api/types";
import { t } from "../i18n";
import { compact, credits, creditWorth, dotted, number } from "../lib/format";
import { Loaded } from "../ui/Loaded";
import { Section } from "../ui/Page";
import { Segments } from "../ui/Segments";
import { Bars, Columns, Figures } from "./charts";

const DAY_MS = 86_400_000;
const MEASURES = {
  tokens: { of: (usage: Schemas["Usage"]) => usage.input_tokens + usage.output_tokens, format: compact },
  calls: { of: (usage: Schemas["Usage"]) => usage.calls, format: number },
  credits: { of: (usage: Schemas["Usage"]) => Number(usage.cost ?? 0), format: credits },
};

/** Marks a figure that includes calls whose counts never came. */
const marked = (figure: string, usage: Schemas["Usage"]) =>
  usage.estimated_calls ? t.spending.about(figure) : figure;
const labelled = (name: string, usage: Schemas["Usage"]) =>
  dotted(name, usage.estimated_calls > 0 && t.spending.partlyEstimated);

export function Usage({
  organisation_id,
  whose,
  hint,
}: {
  organisation_id: string;
  whose: "own" | "everyone";
  hint?: string;
}) {
  const words = t.organisation;
  const [now] = useState(Date.now);
  const [length, setLength] = useState(30);
  const [measure, setMeasure] = useState<keyof typeof MEASURES>("tokens");
  const days = Array.from({ length }, (_, index) =>
    new Date(now - (length - 1 - index) * DAY_MS).toISOString().slice(0, 10),
  );
  const selection = { organisation_id, since: days[0] };
  const report = useApi(whose === "own" ? "get_own_usage" : "get_usage", selection);
  const { of, format } = MEASURES[measure];
  const download = (
    <a
      className="button plain"
      href={urlOf(whose === "own" ? "export_own_usage" : "export_usage", selection)}
      download
    >
      <Download aria-hidden /> CSV
    </a>
  );
  return (
    <Section title={whose === "own" ? words.ownUsage : words.usage} hint={hint} action={download}>
      <div className="row wrap">
        <Segments label={words.measure} options={words.measures} value={measure} onChange={setMeasure} />
        <span className="grow" />
        <select
          aria-label={words.period}
          value={length}
          onChange={(event) => setLength(Number(event.target.value))}
        >
          {[7, 30, 90].map((count) => (
            <option key={count} value={count}>
              {words.lastDays(count)}
            </option>
          ))}
        </select>
      </div>
      <Loaded query={report}>
        {({ total, days: byDay, models, people, currency }) =>
          total.calls === 0 ? (
            <p className="card item muted">{words.noUsage}</p>
          ) : (
            <>
              <Figures
                figures={[
                  [words.inputTokens, marked(compact(total.input_tokens), total)],
                  [words.outputTokens, marked(compact(total.output_tokens), total)],
                  total.cost === null
                    ? [words.measures.calls, number(total.calls)]
                    : [words.credits, marked(credits(total.cost), total)],
                ]}
              />
              <small>
                {total.cost !== null && creditWorth(currency)}{" "}
                {total.estimated_calls > 0 && t.spending.estimates(total.estimated_calls)}
              </small>
              <Columns
                title={words.byDay}
                format={format}
                days={days.map((day) => [day, byDay[day] ? of(byDay[day]) : 0])}
              />
              {whose === "everyone" && (
                <div className="two-columns">
                  <Bars
                    title={words.byModel}
                    format={format}
                    bars={Object.entries(models).map(([name, usage]) => [labelled(name, usage), of(usage)])}
                  />
                  <Bars
                    title={words.byPerson}
                    format={format}
                    bars={people.map(({ name, deleted, usage }) => [
                      labelled(deleted ? t.spending.deletedPeople : (name ?? words.background), usage),
                      of(usage),
                    ])}
                  />
                </div>
              )}
            </>
          )
        }
      </Loaded>
    </Section>
  );
}

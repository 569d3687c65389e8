import { api } from "../api/client";
import { useApi } from "../api/queries";
import { lookUp, t } from "../i18n";
import { credits, creditWorth, number } from "../lib/format";
import { Toggle } from "../ui/Form";
import { Loaded } from "../ui/Loaded";
import { Section } from "../ui/Page";
import { Bars, Figures } from "./charts";
import { Usage } from "./Usage";

const seconds = (value: number | null) => (value === null ? "–" : t.organisation.seconds(number(value)));

export function Overview(at: { organisation_id: string }) {
  const words = t.organisation;
  const held = useApi("get_credits", at).data;
  const funds = held?.credits;
  const worth = held ? creditWorth(held.currency) : "";
  return (
    <>
      <Loaded query={useApi("get_qa_switch", at)}>
        {({ enabled }) => (
          <div className="card">
            <Toggle
              label={words.switch}
              hint={words.switchHint}
              on={enabled}
              change={(on) => api("set_qa_switch", { ...at, body: { enabled: on } })}
            />
          </div>
        )}
      </Loaded>
      <Loaded query={useApi("get_overview", at)}>
        {(overview) => (
          <Section title={words.lastDays(overview.days)}>
            <Figures
              figures={[
                [words.requests, number(overview.requests)],
                [
                  words.successRate,
                  overview.success_rate === null ? "–" : `${number(overview.success_rate * 100)}%`,
                ],
                [words.median, seconds(overview.median_seconds)],
                [words.p95, seconds(overview.p95_seconds)],
                [words.running, number(overview.running)],
                [words.queued, number(overview.queued)],
              ]}
            />
            <div className="two-columns">
              <Bars
                title={words.outcomes}
                format={number}
                bars={Object.entries(overview.by_status).map(([status, count]) => [
                  lookUp(t.activity.statuses, status) ?? status,
                  count,
                ])}
              />
              <Bars
                title={words.failures}
                format={number}
                bars={Object.entries(overview.failures).map(([code, count]) => [
                  (lookUp(t.problems, code) ?? lookUp(t.broadProblems, code))?.cause ?? code,
                  count,
                ])}
              />
            </div>
          </Section>
        )}
      </Loaded>
      <Section
        title={words.credits}
        hint={`${funds === null ? words.noCreditLimit : words.creditsHint} ${worth}`}
      >
        {funds && (
          <Figures
            figures={[
              [words.balance, credits(funds.balance)],
              [words.spent, credits(funds.settled)],
              [words.reserved, credits(funds.reserved)],
            ]}
          />
        )}
      </Section>
      <Usage {...at} whose="everyone" />
    </>
  );
}

import { useAction, useApi } from "../api/queries";
import { lookUp } from "../i18n";
import { dotted, moment } from "../lib/format";
import { Button } from "../ui/Button";
import { Loaded } from "../ui/Loaded";
import { Item } from "../ui/Page";
import { usePaging } from "../ui/paging";
import { Badge, ConsolePage, Rows, useOrganisationName } from "./parts";
import { change } from "./passkeys";
import { useHolds } from "./session";
import { words } from "./words";

export function JobsPage() {
  const said = words.jobs;
  const [{ page, pager }, nameOf, mayRetry] = [usePaging(), useOrganisationName(), useHolds("support")];
  const retrying = useAction((job_id: string) => change("retry_job", { job_id }));
  return (
    <ConsolePage title={said.title} hint={said.hint}>
      <Loaded query={useApi("list_jobs", page)}>
        {(jobs) => (
          <>
            <Rows>
              {jobs.map((job) => (
                <Item
                  key={job.id}
                  title={dotted(job.kind, job.source_id)}
                  hint={dotted(
                    job.id,
                    nameOf(job.organisation_id),
                    job.error_code && said.failure(job.error_code, job.tries),
                    job.state === "queued" && said.due(moment(job.due_at)),
                  )}
                >
                  <Badge tone={job.state === "failed" && "bad"}>
                    {lookUp(said.states, job.state) ?? job.state}
                  </Badge>
                  {mayRetry && job.error_code && job.state !== "running" && (
                    <Button onClick={() => retrying.mutate(job.id)}>{said.retry}</Button>
                  )}
                </Item>
              ))}
            </Rows>
            {pager(jobs.length)}
          </>
        )}
      </Loaded>
    </ConsolePage>
  );
}

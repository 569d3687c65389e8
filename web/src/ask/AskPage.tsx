import { Link } from "react-router";

import { useApi } from "../api/queries";
import { t } from "../i18n";
import { LinkPrompt } from "../linking/LinkPrompt";
import { useWorkspace } from "../shell/session";
import { AddSource } from "../sources/AddSource";
import { SourceItem } from "../sources/SourceItem";
import { isBusy, useSources } from "../sources/status";
import { Loaded } from "../ui/Loaded";
import { TopBar } from "../ui/Page";
import { Blocker, usePolicy } from "./Blocker";
import { NewQuestion } from "./NewQuestion";

const SOURCES_SHOWN = 4;

export function AskPage() {
  const { workspace_id, home } = useWorkspace();
  const [policy, sources, bases] = [
    usePolicy(),
    useSources(),
    useApi("list_knowledge_bases", { workspace_id }),
  ];
  const all = {
    data: policy.data &&
      sources.data &&
      bases.data && { policy: policy.data, sources: sources.data, bases: bases.data },
    error: policy.error ?? sources.error ?? bases.error,
    refetch: () => Promise.all([policy.refetch(), sources.refetch(), bases.refetch()]),
  };
  return (
    <>
      <div className="bare">
        <TopBar title={t.nav.ask}>
          <span />
        </TopBar>
      </div>
      <div className="scroller">
        <Loaded query={all}>
          {(data) =>
            data.sources.length === 0 ? (
              <div className="welcome">
                <h1>{t.ask.firstTitle}</h1>
                <p className="lead">{t.ask.firstHint}</p>
                <LinkPrompt />
                {data.policy.reason?.code === "host_access_lapsed" && (
                  <Blocker problem={data.policy.reason} />
                )}
                <AddSource bases={data.bases} />
                <h2 className="welcome-sources">{t.guide.askAbout}</h2>
                <NewQuestion {...data} />
              </div>
            ) : (
              <div className="welcome">
                <h1>{t.ask.title}</h1>
                <p className="lead">{t.ask.hint}</p>
                <LinkPrompt />
                <NewQuestion {...data} />
                <div className="row welcome-sources">
                  <h2 className="grow">{t.nav.sources}</h2>
                  <Link to={`${home}/sources`}>{t.ask.manageSources}</Link>
                </div>
                <div className="card">
                  {data.sources
                    .toSorted((a, b) => Number(isBusy(b)) - Number(isBusy(a)))
                    .slice(0, SOURCES_SHOWN)
                    .map((source) => (
                      <SourceItem key={source.id} source={source} />
                    ))}
                </div>
              </div>
            )
          }
        </Loaded>
      </div>
    </>
  );
}

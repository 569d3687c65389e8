import { BadgeCheck, GitCompareArrows } from "lucide-react";
import { Link, useNavigate } from "react-router";

import { api } from "../api/client";
import { UNCACHED, useAction, useApi } from "../api/queries";
import { t } from "../i18n";
import { ago, dotted } from "../lib/format";
import { useWorkspace } from "../shell/session";
import { Button } from "../ui/Button";
import { Loaded } from "../ui/Loaded";
import { Empty } from "../ui/Notice";
import { Item, Page, Section } from "../ui/Page";
import { label, words } from "./words";

export default function VerifiedHome() {
  const { workspace_id, home } = useWorkspace();
  return (
    <Page title={t.nav.verified}>
      <Loaded query={useApi("list_verified_answers", { workspace_id }, UNCACHED)}>
        {(answers) =>
          answers.length === 0 ? (
            <Empty icon={BadgeCheck} title={words.none}>
              {words.noneHint}
            </Empty>
          ) : (
            <div className="card">
              {answers.map((answer) => (
                <Link key={answer.id} className="item" to={`${home}/verified/${answer.id}`}>
                  {answer.state === "current" ? (
                    <BadgeCheck className="good" aria-hidden />
                  ) : (
                    <GitCompareArrows className="bad" aria-hidden />
                  )}
                  <div className="grow">
                    <div className="clip">{answer.questions[0]}</div>
                    <small>{dotted(words.states[answer.state], label(answer))}</small>
                  </div>
                </Link>
              ))}
            </div>
          )
        }
      </Loaded>
      <Unanswered />
    </Page>
  );
}

/** Empty, and so not shown, for someone who edits nothing. */
function Unanswered() {
  const { workspace_id, home } = useWorkspace();
  const navigate = useNavigate();
  const subjects = useApi("list_unanswered", { workspace_id }, UNCACHED).data ?? [];
  const dismissing = useAction((report_id: string) => api("close_unanswered", { workspace_id, report_id }));
  const asking = useAction(async (question: string) => {
    const turn = await api("start_conversation", { workspace_id, body: { question } });
    await navigate(`${home}/c/${turn.conversation_id}`);
  });
  if (subjects.length === 0) return null;
  return (
    <Section title={words.unanswered} hint={words.unansweredHint}>
      {subjects.map(({ askers, questions }) => (
        <div className="card" key={questions[0]?.id}>
          <Item title={<strong>{words.askers(askers)}</strong>} />
          {questions.map(({ id, question, reported_at }) => (
            <Item key={id} title={question} hint={ago(reported_at)}>
              <Button onClick={() => asking.mutate(question)}>{words.ask}</Button>
              <Button look="quiet" onClick={() => dismissing.mutate(id)}>
                {words.dismiss}
              </Button>
            </Item>
          ))}
        </div>
      ))}
    </Section>
  );
}

import { useState } from "react";
import { Link } from "react-router";

import { api } from "../api/client";
import { UNCACHED, useAction, useApi } from "../api/queries";
import type { Schemas } from "../api/types";
import { translated } from "../i18n";
import { dotted, shownPath } from "../lib/format";
import { useWorkspace } from "../shell/session";
import { Button } from "../ui/Button";
import { Loaded } from "../ui/Loaded";
import { FormModal } from "../ui/Modal";
import { Section } from "../ui/Page";
import { wikiUrl } from "./links";

type Disagreement = Schemas["WikiDisagreement"];

const words = translated(
  {
    title: "Disagreements to settle",
    none: "No disagreements were found.",
    noneDismissed: "None were dismissed.",
    showDismissed: "Show dismissed",
    showStanding: "Show the others",
    dismiss: "Dismiss",
    dismissHint:
      "Answers and pages will no longer say that these two passages disagree, for anyone. If either sentence changes, they are compared again.",
    restore: "Show again",
    page: "Its page",
    newer: "newer",
    reading: "A model's reading",
    verdicts: {
      equivalent: "equivalent",
      different_scope: "different in scope",
      superseded: "superseded",
      contradictory: "contradictory",
      to_be_checked: "to be checked",
    },
  },
  {
    title: "待处理的分歧",
    none: "没有发现分歧。",
    noneDismissed: "没有被忽略的分歧。",
    showDismissed: "查看已忽略的",
    showStanding: "查看其余的",
    dismiss: "忽略",
    dismissHint: "回答和页面将不再向任何人提示这两段话有分歧。其中任一句改动后，会重新比较。",
    restore: "恢复显示",
    page: "所在页面",
    newer: "较新",
    reading: "模型的判断",
    verdicts: {
      equivalent: "表述等价",
      different_scope: "范围不同",
      superseded: "已被取代",
      contradictory: "相互矛盾",
      to_be_checked: "待核对",
    },
  },
);

/** All that the person may see, or those of one source. `count` changes when the list does. */
export function Disagreements({ source, count }: { source: string | null; count: number }) {
  const { workspace_id } = useWorkspace();
  const [dismissed, setDismissed] = useState(false);
  return (
    <>
      <Listed key={count} at={{ workspace_id, source, dismissed }} />
      <div>
        <Button look="quiet" onClick={() => setDismissed(!dismissed)}>
          {dismissed ? words.showStanding : words.showDismissed}
        </Button>
      </div>
    </>
  );
}

function Listed({ at }: { at: { workspace_id: string; source: string | null; dismissed: boolean } }) {
  return (
    <Loaded query={useApi("list_disagreements", at, UNCACHED)}>
      {(found) => (
        <div className="card">
          {found.map((each, position) => (
            <Row key={position} found={each} isLinked />
          ))}
          {found.length === 0 && (
            <p className="item muted">{at.dismissed ? words.noneDismissed : words.none}</p>
          )}
        </div>
      )}
    </Loaded>
  );
}

/** Under a disputed page, for those who may dismiss its disagreements. */
export function DisagreementsOfPage({ page_id }: { page_id: string }) {
  const { workspace_id } = useWorkspace();
  const { data = [] } = useApi("list_disagreements", { workspace_id }, UNCACHED);
  const own = data.filter((each) => each.page_id === page_id && each.may_dismiss);
  if (own.length === 0) return null;
  return (
    <Section title={words.title}>
      <div className="card">
        {own.map((each, position) => (
          <Row key={position} found={each} />
        ))}
      </div>
    </Section>
  );
}

function Row({ found, isLinked = false }: { found: Disagreement; isLinked?: boolean }) {
  const { workspace_id } = useWorkspace();
  const at = { workspace_id, disagreement_id: found.id };
  const [isAsking, setAsking] = useState(false);
  const restoring = useAction(() => api("restore_disagreement", at));
  return (
    <div className="item">
      <div className="grow wiki-sides">
        {found.sides.map((side) => (
          <p key={side.passage_id}>
            {side.text}
            <small>
              <Link to={wikiUrl(workspace_id, side.passage_id)}>
                {dotted(side.source, shownPath(side.path), side.is_newer && words.newer)}
              </Link>
            </small>
          </p>
        ))}
        {found.verdict && <small>{dotted(words.reading, words.verdicts[found.verdict], found.reason)}</small>}
        {isLinked && found.page_id && <Link to={wikiUrl(workspace_id, found.page_id)}>{words.page}</Link>}
      </div>
      {found.may_dismiss &&
        (found.is_dismissed ? (
          <Button busy={restoring.isPending} onClick={() => restoring.mutate()}>
            {words.restore}
          </Button>
        ) : (
          <Button onClick={() => setAsking(true)}>{words.dismiss}</Button>
        ))}
      {isAsking && (
        <FormModal
          title={words.dismiss}
          description={words.dismissHint}
          submit={words.dismiss}
          action={() => api("dismiss_disagreement", at)}
          onClose={() => setAsking(false)}
        />
      )}
    </div>
  );
}

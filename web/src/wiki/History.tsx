import { useState } from "react";

import { api } from "../api/client";
import { UNCACHED, useApi } from "../api/queries";
import type { Schemas } from "../api/types";
import { FeedbackButton } from "../knowledge/FeedbackButton";
import { dotted, moment } from "../lib/format";
import { useWorkspace } from "../shell/session";
import { Button } from "../ui/Button";
import { Loaded } from "../ui/Loaded";
import { FormModal } from "../ui/Modal";
import { Item, Section } from "../ui/Page";
import { Body } from "./Body";
import { PAGE_LANGUAGE, WHOLE_PAGE } from "./links";
import { w } from "./words";

export function History({ page, onRestored }: { page: Schemas["WikiPageText"]; onRestored: () => void }) {
  const page_id = page.id;
  const [isRestoring, setRestoring] = useState(false);
  const { workspace_id } = useWorkspace();
  const [position, setPosition] = useState(0);
  return (
    <Loaded query={useApi("list_wiki_history", { workspace_id, page_id }, UNCACHED)}>
      {(changes) => {
        const [chosen, before] = changes.slice(position);
        return (
          <>
            <div className="card">
              {changes.map((change, index) => (
                <Item
                  key={change.number}
                  title={change.person ?? w.authors[change.written_by]}
                  hint={dotted(moment(change.created_at), change.is_stale && w.badges.stale)}
                >
                  <Button look={index === position ? "primary" : "plain"} onClick={() => setPosition(index)}>
                    {w.version(change.number)}
                  </Button>
                </Item>
              ))}
            </div>
            {chosen && (
              <Section title={w.version(chosen.number)}>
                {page.may_edit && chosen.number !== page.info.number && (
                  <div>
                    <Button onClick={() => setRestoring(true)}>{w.restore}</Button>
                  </div>
                )}
                {isRestoring && (
                  <FormModal
                    title={w.restore}
                    description={w.restoreHint(chosen.number)}
                    submit={w.restore}
                    action={() =>
                      api("restore_wiki_page", {
                        workspace_id,
                        page_id,
                        body: { version: chosen.number, expected_version: page.info.number },
                      }).then(onRestored)
                    }
                    onClose={() => setRestoring(false)}
                  />
                )}
                {before && <Changes page_id={page_id} old={before.number} version={chosen.number} />}
                <Version page_id={page_id} version={chosen.number} />
              </Section>
            )}
          </>
        );
      }}
    </Loaded>
  );
}

function Version({ page_id, version }: { page_id: string; version: number }) {
  const { workspace_id } = useWorkspace();
  const page = useApi(
    "read_wiki_page",
    { workspace_id, page_id, version, max_tokens: WHOLE_PAGE, language: PAGE_LANGUAGE },
    UNCACHED,
  );
  return (
    <Loaded query={page}>
      {(loaded) => (
        <>
          <Body page={loaded} />
          {loaded.reference && (
            <div>
              <FeedbackButton reference={loaded.reference} />
            </div>
          )}
        </>
      )}
    </Loaded>
  );
}

const CLASSES: Record<string, string> = { "+": "added", "-": "removed", "@": "muted" };

export function Changes({ page_id, old, version }: { page_id: string; old: number; version: number }) {
  const { workspace_id } = useWorkspace();
  return (
    <Loaded query={useApi("diff_wiki_page", { workspace_id, page_id, old, new: version }, UNCACHED)}>
      {({ unified }) =>
        unified ? (
          <div className="card mono wiki-diff">
            {unified
              .split("\n")
              .slice(2)
              .map((line, index) => (
                <div key={index} className={CLASSES[line.charAt(0)]}>
                  {line}
                </div>
              ))}
          </div>
        ) : (
          <p className="muted">{w.sameText}</p>
        )
      }
    </Loaded>
  );
}

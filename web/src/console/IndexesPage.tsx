import { useState } from "react";

import { useApi } from "../api/queries";
import type { Schemas } from "../api/types";
import { t } from "../i18n";
import { ago, dotted } from "../lib/format";
import { Button } from "../ui/Button";
import { Checkbox, type Values } from "../ui/Form";
import { Loaded } from "../ui/Loaded";
import { FormModal } from "../ui/Modal";
import { Notice } from "../ui/Notice";
import { Item, Section } from "../ui/Page";
import { toast } from "../ui/Toasts";
import { Facts } from "./Facts";
import { usePaging } from "../ui/paging";
import { Badge, ConsolePage, Rows } from "./parts";
import { change } from "./passkeys";
import { useHolds } from "./session";
import { words } from "./words";

const said = words.indexes;
const PARTS = ["text_state", "search_state", "vector_state"] as const;

export function IndexesPage() {
  const [{ page, pager }, isAdmin] = [usePaging(), useHolds("admin")];
  const [chosen, setChosen] = useState<Schemas["IndexState"]>();
  const rebuild = async (source_id: string, { text }: Values) => {
    await change("rebuild_index", { source_id, body: { vectors: text("vectors") !== "" } });
    toast(said.queued);
  };
  return (
    <ConsolePage title={said.title} hint={said.hint}>
      <Section title={said.embedding}>
        <Loaded query={useApi("get_search_setup", {})}>{(setup) => <Setup {...setup} />}</Loaded>
      </Section>
      <Section title={said.sources}>
        <Loaded query={useApi("list_indexes", page)}>
          {(sources) => (
            <>
              <Rows>
                {sources.map((source) => (
                  <Item
                    key={source.id}
                    title={source.id}
                    hint={dotted(
                      t.common.files(source.files),
                      source.synced_at && t.sources.synced(ago(source.synced_at)),
                    )}
                  >
                    {PARTS.map((part) => (
                      <Badge
                        key={part}
                        tone={source[part] === "ready" ? "good" : source[part] === "failed" && "bad"}
                      >
                        {`${said.parts[part]}: ${t.sources.states[source[part]]}`}
                      </Badge>
                    ))}
                    {isAdmin && <Button onClick={() => setChosen(source)}>{said.rebuild}</Button>}
                  </Item>
                ))}
              </Rows>
              {pager(sources.length)}
            </>
          )}
        </Loaded>
      </Section>
      {chosen && (
        <FormModal
          title={chosen.id}
          description={said.rebuildHint}
          submit={said.rebuild}
          action={(values) => rebuild(chosen.id, values)}
          onClose={() => setChosen(undefined)}
        >
          {chosen.vector_state !== "off" && (
            <Checkbox name="vectors" label={said.vectors} hint={said.vectorsHint} />
          )}
        </FormModal>
      )}
    </ConsolePage>
  );
}

function Setup({ route, embedding, embedding_ready, rerank_model }: Schemas["SearchSetup"]) {
  const [isAdmin, [isAsking, setAsking]] = [useHolds("admin"), useState(false)];
  if (!embedding) return <Notice>{said.none}</Notice>;
  return (
    <>
      {!embedding_ready && <Notice tone="warning">{said.notDownloaded}</Notice>}
      <div className="card">
        <Facts labels={said.facts} values={{ ...embedding, route, rerank_model }} />
      </div>
      {isAdmin && (
        <div className="row">
          <Button onClick={() => setAsking(true)}>{said.memories}</Button>
        </div>
      )}
      {isAsking && (
        <FormModal
          title={said.memories}
          description={said.memoriesHint}
          submit={said.rebuild}
          action={() => change("rebuild_memory_vectors", {}).then(() => toast(said.queued))}
          onClose={() => setAsking(false)}
        />
      )}
    </>
  );
}

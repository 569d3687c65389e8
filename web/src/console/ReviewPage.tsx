import { useState } from "react";

import { UNCACHED, useApi } from "../api/queries";
import { lookUp } from "../i18n";
import { dotted, moment, shortRevision } from "../lib/format";
import { Button } from "../ui/Button";
import { TextField } from "../ui/Form";
import { Loaded } from "../ui/Loaded";
import { FormModal } from "../ui/Modal";
import { Item } from "../ui/Page";
import { Facts } from "./Facts";
import { ConsolePage, Rows, useOrganisationName } from "./parts";
import { change } from "./passkeys";
import { words } from "./words";

export function ReviewPage() {
  const [said, nameOf] = [words.review, useOrganisationName()];
  const [chosen, setChosen] = useState<string>();
  return (
    <ConsolePage title={said.title} hint={said.hint}>
      <Loaded query={useApi("list_review_queue", {}, UNCACHED)}>
        {(items) =>
          items.length ? (
            items.map((item) => (
              <article className="card" key={item.id}>
                <Item
                  title={dotted(item.title, lookUp(said.categories, item.category) ?? item.category)}
                  hint={dotted(moment(item.created_at), nameOf(item.organisation_id), item.person_id)}
                >
                  <Button onClick={() => setChosen(item.id)}>{said.conclude}</Button>
                </Item>
                <Facts labels={said.facts} values={{ ...item, revision: shortRevision(item.revision) }} />
              </article>
            ))
          ) : (
            <Rows>{[]}</Rows>
          )
        }
      </Loaded>
      {chosen && (
        <FormModal
          title={said.title}
          description={said.concludeHint}
          submit={said.conclude}
          action={({ text }) =>
            change("resolve_review", { feedback_id: chosen, body: { conclusion: text("conclusion") } })
          }
          onClose={() => setChosen(undefined)}
        >
          <TextField label={said.conclusion} name="conclusion" required maxLength={2000} />
        </FormModal>
      )}
    </ConsolePage>
  );
}

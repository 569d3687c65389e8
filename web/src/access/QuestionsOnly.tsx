import { useState } from "react";
import { Link } from "react-router";

import { api } from "../api/client";
import { useApi } from "../api/queries";
import type { KnowledgeBase, Schemas } from "../api/types";
import { dotted } from "../lib/format";
import { useWorkspace } from "../shell/session";
import { Button } from "../ui/Button";
import { Checkbox, Toggle, type Values } from "../ui/Form";
import { Loaded } from "../ui/Loaded";
import { FormModal } from "../ui/Modal";
import { Notice } from "../ui/Notice";
import { Item, Section } from "../ui/Page";
import { words } from "./words";

type Reach = Schemas["SourceReach"];

/** The names of the sources that everyone with a role can browse. */
const browsedNames = (sources: Reach[]) =>
  sources.flatMap(({ everyone, name }) => (everyone === "read" ? name : [])).join(", ");

/** Those that are limited to cited lines here to no effect, as other grants let everyone read them. */
const browsedOtherwise = (sources: Reach[]) =>
  sources
    .flatMap(({ everyone, readers, askers, name }) =>
      everyone === "ask" && readers > 1 && !askers ? name : [],
    )
    .join(", ");

/** A knowledge base's switch for asking without browsing, beside what people can really do with each source. */
export function QuestionsOnly({ base }: { base: KnowledgeBase }) {
  const { workspace_id, home } = useWorkspace();
  const at = { workspace_id, knowledge_base_id: base.id };
  const isOn = base.allow_knowledge_qa_without_source_access;
  const [modal, setModal] = useState<"switch" | "endBrowsing">();
  const close = () => setModal(undefined);
  const setSwitch = (on: boolean) =>
    api("update_knowledge_base", { ...at, body: { allow_knowledge_qa_without_source_access: on } });
  const turnOn = async ({ all, text }: Values) => {
    // What narrows comes first, so that a failure halfway opens nothing.
    if (text("endBrowsing")) await api("end_browsing", at);
    for (const source_id of all("open"))
      await api("open_source_to_questions", { workspace_id, source_id, body: { open: true } });
    await setSwitch(true);
  };
  const describe = ({ readers, askers, everyone, open_to_questions, follows_host }: Reach) =>
    dotted(
      words.counts(readers, askers),
      follows_host && words.followsHost,
      open_to_questions === null
        ? words.sharedIn
        : isOn && !everyone && (open_to_questions ? words.opened : words.passedOver),
    );

  return (
    <Section title={words.asking} hint={words.askingHint}>
      <Loaded query={useApi("get_knowledge_base_access", at)}>
        {(sources) => (
          <>
            <div className="card">
              <Toggle
                label={words.switch}
                hint={words.switchHint}
                on={isOn}
                change={(on) => (on ? Promise.resolve(setModal("switch")) : setSwitch(false))}
              />
              {sources.map((source) => (
                <Item
                  key={source.source_id}
                  title={<Link to={`${home}/sources/${source.source_id}`}>{source.name}</Link>}
                  hint={describe(source)}
                >
                  {source.everyone && (
                    <span className="badge">{words.everyone(words.levels[source.everyone])}</span>
                  )}
                </Item>
              ))}
            </div>
            {isOn && browsedNames(sources) && (
              <Notice
                tone="warning"
                action={<Button onClick={() => setModal("endBrowsing")}>{words.endBrowsing}</Button>}
              >
                {words.stillBrowsed(browsedNames(sources))}
              </Notice>
            )}
            {browsedOtherwise(sources) && (
              <Notice tone="warning">{words.browsedOtherwise(browsedOtherwise(sources))}</Notice>
            )}
            {modal === "switch" && (
              <FormModal title={words.switch} submit={words.turnOn} action={turnOn} onClose={close}>
                <Consequences sources={sources} />
              </FormModal>
            )}
            {modal === "endBrowsing" && (
              <FormModal
                title={words.endBrowsing}
                description={words.endBrowsingHint(browsedNames(sources))}
                submit={words.endBrowsing}
                action={() => api("end_browsing", at)}
                onClose={close}
              />
            )}
          </>
        )}
      </Loaded>
    </Section>
  );
}

function Consequences({ sources }: { sources: Reach[] }) {
  const opened = sources.filter(({ open_to_questions, would_gain }) => open_to_questions && would_gain > 0);
  const passedOver = sources.filter((each) => each.open_to_questions === false && !each.follows_host);
  const browsed = browsedNames(sources);
  return (
    <>
      {opened.length === 0 ? (
        <p>{words.opensNothing}</p>
      ) : (
        <Section title={words.wouldOpen}>
          <div className="card">
            {opened.map(({ source_id, name, would_gain }) => (
              <Item key={source_id} title={name} hint={words.gain(would_gain)} />
            ))}
          </div>
        </Section>
      )}
      {passedOver.length > 0 && (
        <fieldset>
          <legend>{words.wouldPassOver}</legend>
          {passedOver.map(({ source_id, name, would_gain }) => (
            <Checkbox
              key={source_id}
              name="open"
              value={source_id}
              label={name}
              hint={words.gain(would_gain)}
            />
          ))}
        </fieldset>
      )}
      {browsed && (
        <>
          <Notice tone="warning">{words.stillBrowsed(browsed)}</Notice>
          <Checkbox
            name="endBrowsing"
            label={words.endBrowsing}
            hint={words.endBrowsingHint(browsed)}
            defaultChecked
          />
        </>
      )}
    </>
  );
}

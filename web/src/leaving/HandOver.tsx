import type { Schemas } from "../api/types";
import { dotted } from "../lib/format";
import { SelectField } from "../ui/Form";
import { Item } from "../ui/Page";
import { words } from "./words";

export function People({ people }: { people: Schemas["Colleague"][] }) {
  return people.map(({ id, name, email }) => (
    <option key={id} value={id}>
      {dotted(name, email)}
    </option>
  ));
}

/** Who would manage what a leaver leaves, and the choice of an heir. */
export function HandOver(props: {
  plan: Schemas["HandOver"];
  heir: string | undefined;
  onChoose: (heir: string | undefined) => void;
}) {
  const { knowledge_bases, possible_heirs } = props.plan;
  if (!knowledge_bases.length) return null;
  return (
    <>
      <p>{words.inUse}</p>
      <div className="card">
        {knowledge_bases.map(({ knowledge_base_id, name, workspace, sources, heir }) => (
          <Item
            key={knowledge_base_id}
            title={name ?? words.hidden}
            hint={dotted(workspace, words.sources(sources), heir ? words.goesTo(heir.name) : words.waits)}
          />
        ))}
      </div>
      <SelectField
        label={words.heir}
        hint={words.heirHint}
        value={props.heir ?? ""}
        onChange={(event) => props.onChoose(event.target.value || undefined)}
      >
        <option value="">{words.automatic}</option>
        <People people={possible_heirs} />
      </SelectField>
    </>
  );
}

import { Pencil, Trash2 } from "lucide-react";
import { useState } from "react";

import { useAction, useApi } from "../api/queries";
import type { Schemas } from "../api/types";
import { t } from "../i18n";
import { dotted, number } from "../lib/format";
import { Button } from "../ui/Button";
import { Loaded } from "../ui/Loaded";
import { Menu, MenuItem } from "../ui/Menu";
import { FormModal, Modal } from "../ui/Modal";
import { Notice } from "../ui/Notice";
import { Item } from "../ui/Page";
import { useCreditWorth } from "./currency";
import { ModelForm } from "./ModelForm";
import { AddButton, Badge, ConsolePage, Rows } from "./parts";
import { change } from "./passkeys";
import { useHolds } from "./session";
import { words } from "./words";

type Model = Schemas["ModelInfo"];

const said = words.models;
const TONES = { ok: "info", warning: "warning", failed: "danger" } as const;

export function ModelsPage() {
  const [isAdding, setAdding] = useState(false);
  const add = <AddButton label={said.add} onClick={() => setAdding(true)} />;
  return (
    <ConsolePage title={said.title} hint={`${said.hint} ${useCreditWorth()}`} action={add}>
      <Loaded query={useApi("list_catalogue", {})}>
        {(models) => (
          <Rows>
            {models.map((model) => (
              <Listed key={model.id} model={model} />
            ))}
          </Rows>
        )}
      </Loaded>
      {isAdding && <ModelForm onClose={() => setAdding(false)} />}
    </ConsolePage>
  );
}

function Listed({ model }: { model: Model }) {
  const [open, setOpen] = useState<"edit" | "remove">();
  const close = () => setOpen(undefined);
  const testing = useAction(() => change("test_model", { model_id: model.id }));
  const hint = dotted(
    model.model_id,
    model.base_url,
    model.answerer,
    said.tokens(number(model.context_window)),
    model.has_stored_key ? said.storedKey : model.key_env,
    model.sign_in && said.signsIn,
    model.input_price === null ? said.pricings.none : said.price(model.input_price, model.output_price ?? ""),
    model.price_source === "list" && said.pricings.list,
  );
  const lacksTools = model.answerer === "explore" && model.tool_failure !== null;
  return (
    <Item title={model.name} hint={dotted(hint, lacksTools && said.lacksToolsHint)}>
      {lacksTools && <Badge tone="bad">{said.lacksTools}</Badge>}
      {model.local && <Badge>{said.local}</Badge>}
      {model.restricted && <Badge>{said.restricted}</Badge>}
      {!model.enabled && <Badge tone="bad">{words.disabled}</Badge>}
      {useHolds("admin") && (
        <>
          <Button busy={testing.isPending} onClick={() => testing.mutate()}>
            {said.test}
          </Button>
          <Menu label={t.common.editNamed(model.name)}>
            <MenuItem icon={Pencil} onSelect={() => setOpen("edit")}>
              {t.common.edit}
            </MenuItem>
            <MenuItem icon={Trash2} danger onSelect={() => setOpen("remove")}>
              {t.common.remove}
            </MenuItem>
          </Menu>
        </>
      )}
      {testing.data && (
        <Modal title={model.name} onClose={testing.reset}>
          {testing.data.map(({ name, status, detail, remedy }) => (
            <Notice key={name} tone={TONES[status]}>
              <strong>{said.results[status]}</strong>
              <p lang="en">{`${detail} ${withoutCommands(remedy)}`}</p>
            </Notice>
          ))}
        </Modal>
      )}
      {open === "edit" && <ModelForm model={model} onClose={close} />}
      {open === "remove" && (
        <FormModal
          title={t.common.removeNamed(model.name)}
          description={said.removeHint}
          submit={t.common.remove}
          danger
          action={() => change("remove_model", { model_id: model.id })}
          onClose={close}
        />
      )}
    </Item>
  );
}

/** The checks are worded for the command line. */
const withoutCommands = (remedy = "") =>
  remedy.replace(
    /(r)un `quoth model set \S+ --([\w-]+) (\w+)`/gi,
    (_, first: string, option: string, value: string) =>
      `${first === "R" ? "Set" : "set"} its ${option.replace("-", " ")} to ${value}`,
  );

import { api } from "../api/client";
import { useApi } from "../api/queries";
import type { Schemas } from "../api/types";
import { t } from "../i18n";
import { dotted } from "../lib/format";
import { Toggle } from "../ui/Form";
import { Loaded } from "../ui/Loaded";
import { Section } from "../ui/Page";

export function ModelLimit({ at }: { at: { workspace_id: string; knowledge_base_id: string } }) {
  return (
    <Section title={t.access.models} hint={t.access.modelsHint}>
      <Loaded query={useApi("get_model_limit", at)}>
        {({ local_only, allowed, recipients }) => {
          const change = (body: Schemas["LimitRequest"]) =>
            api("set_model_limit", { ...at, body: { local_only, allowed, ...body } });
          const listed = recipients
            .filter(({ id, name }) => allowed?.includes(id) || allowed?.includes(name))
            .map(({ id }) => id);
          return (
            <div className="card">
              <Toggle
                label={t.access.localOnly}
                hint={t.access.localOnlyHint}
                on={local_only}
                change={(on) => change({ local_only: on })}
              />
              <Toggle
                label={t.access.chosenOnly}
                hint={t.access.chosenOnlyHint}
                on={allowed !== null}
                change={(on) =>
                  change({
                    allowed: on ? recipients.filter(({ admitted }) => admitted).map(({ id }) => id) : null,
                  })
                }
              />
              {allowed &&
                recipients.map(({ id, name, local, admitted }) => (
                  <Toggle
                    key={id}
                    label={name}
                    hint={dotted(local && t.ask.local, admitted ? t.access.admitted : t.access.notAdmitted)}
                    on={listed.includes(id)}
                    change={(on) =>
                      change({ allowed: on ? [...listed, id] : listed.filter((other) => other !== id) })
                    }
                  />
                ))}
            </div>
          );
        }}
      </Loaded>
    </Section>
  );
}

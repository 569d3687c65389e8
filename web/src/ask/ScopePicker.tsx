import { ChevronDown, Library } from "lucide-react";
import { Popover } from "radix-ui";
import { useState } from "react";

import { baseName, isSharedWithYou } from "../access/names";
import type { KnowledgeBase, Source } from "../api/types";
import { t } from "../i18n";
import { Button } from "../ui/Button";
import { Checkbox } from "../ui/Form";
import { covers, EVERYTHING, type Scope, sizeOf, standingFor } from "./choices";

const FILTER_FROM = 8;

interface Props {
  scope: Scope;
  sources: Source[];
  bases: KnowledgeBase[];
}

export function scopeLabel({ scope, sources, bases }: Props) {
  if (!sizeOf(scope)) return t.ask.allSources;
  const base = bases.find(({ id }) => id === scope.knowledge_bases[0]);
  const only = sizeOf(scope) === 1 && (base ? baseName(base) : standingFor(scope.sources[0], sources)?.name);
  return only || t.common.sources(sources.filter((source) => covers(scope, source)).length);
}

export function ScopePicker({ onChange, ...props }: Props & { onChange: (scope: Scope) => void }) {
  const { scope, sources, bases } = props;
  const [filter, setFilter] = useState("");
  const toggle = (kind: keyof Scope, id: string) =>
    onChange({
      ...scope,
      [kind]: scope[kind].includes(id) ? scope[kind].filter((other) => other !== id) : [...scope[kind], id],
    });
  const matching = sources.filter(({ name }) => name.toLowerCase().includes(filter.trim().toLowerCase()));
  return (
    <Popover.Root>
      <Popover.Trigger asChild>
        <Button look="quiet" icon={Library} title={t.ask.scope}>
          <span className="clip">{scopeLabel(props)}</span>
          <ChevronDown aria-hidden />
        </Button>
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Content
          className="popup scope"
          aria-label={t.ask.scope}
          align="start"
          sideOffset={6}
          collisionPadding={8}
        >
          {sources.length >= FILTER_FROM && (
            <input
              type="search"
              aria-label={t.common.filter}
              placeholder={t.common.filter}
              value={filter}
              onChange={(event) => setFilter(event.target.value)}
            />
          )}
          <Checkbox label={t.ask.allSources} checked={!sizeOf(scope)} onChange={() => onChange(EVERYTHING)} />
          {bases.map((base) => {
            const held = matching.filter((source) => source.knowledge_base_ids.includes(base.id));
            const isWhole = scope.knowledge_bases.includes(base.id);
            return (
              (held.length > 0 || isWhole) && (
                <div key={base.id} className="scope-group">
                  <Checkbox
                    label={baseName(base)}
                    checked={isWhole}
                    onChange={() => toggle("knowledge_bases", base.id)}
                  />
                  {held.map(({ id, name }) => (
                    <Checkbox
                      key={id}
                      label={name}
                      disabled={isWhole}
                      checked={isWhole || scope.sources.includes(id)}
                      onChange={() => toggle("sources", id)}
                    />
                  ))}
                </div>
              )
            );
          })}
          {matching.filter(isSharedWithYou).map(({ id, name }) => (
            <Checkbox
              key={id}
              label={name}
              hint={t.access.sharedWithYou}
              checked={scope.sources.includes(id)}
              onChange={() => toggle("sources", id)}
            />
          ))}
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}

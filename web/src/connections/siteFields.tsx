import { useState } from "react";

import { useHolders } from "../access/holders";
import type { Schemas } from "../api/types";
import { lookUp, t } from "../i18n";
import { dotted } from "../lib/format";
import { useMe } from "../shell/session";
import { Checkbox, Field, Options, SelectField, TextField, type Values } from "../ui/Form";
import { LongList } from "../ui/LongList";
import { type SiteKind, siteWords as words } from "./siteWords";

export function SiteCredentialFields({ kind, required }: { kind: SiteKind; required: boolean }) {
  const token = { label: words.tokens[kind], hint: words.tokenHints[kind], name: "token", required };
  if (kind === "drive") return <TextField {...token} spellCheck={false} autoComplete="off" />;
  return (
    <>
      {kind === "confluence" && (
        <Field label={words.email} hint={words.emailHint} name="email" type="email" />
      )}
      {/* The key keeps one service's token from being sent to another. */}
      <Field key={kind} {...token} type="password" autoComplete="new-password" />
    </>
  );
}

export function siteCredentialsOf({ text }: Values): Schemas["HostCredentials"] | null {
  const [email, token] = [text("email").trim(), text("token").trim()];
  return token ? { token: email ? `${email}:${token}` : token } : null;
}

interface TicksProps {
  items: { id: string; name: string; hint?: string | null }[];
  ticked: string[];
  disabled?: boolean;
  onChange: (ids: string[]) => void;
}

/** What is ticked is kept outside the list, whose filter takes rows away. */
function Ticks({ items, ticked, disabled, onChange }: TicksProps) {
  return (
    <LongList
      items={items}
      show={({ id, name, hint }) => (
        <div key={id} className="item">
          <Checkbox
            label={name}
            hint={hint ?? undefined}
            disabled={disabled}
            checked={ticked.includes(id)}
            onChange={({ target }) =>
              onChange(target.checked ? [...ticked, id] : ticked.filter((each) => each !== id))
            }
          />
        </div>
      )}
    />
  );
}

interface PlacesProps {
  found: Schemas["FoundPlace"][];
  /** Null for all, now and later. */
  chosen: string[] | null;
  onChange: (chosen: string[] | null) => void;
}

export function PlaceFields({ found, chosen, onChange }: PlacesProps) {
  const items = found.map(({ id, title, kind, key, page_count }) => ({
    id,
    name: title,
    hint: dotted(lookUp(words.placeKinds, kind), key, page_count !== null && t.common.pages(page_count)),
  }));
  if (found.length === 0) return <p role="status">{words.nothing}</p>;
  return (
    <div className="field" role="group" aria-label={words.found}>
      {(found.length > 1 || chosen !== null) && (
        <Checkbox
          label={words.all}
          checked={chosen === null}
          onChange={({ target }) => onChange(target.checked ? null : [])}
        />
      )}
      <Ticks
        items={items}
        ticked={chosen ?? found.map(({ id }) => id)}
        disabled={found.length === 1 && chosen === null}
        onChange={onChange}
      />
    </div>
  );
}

/** Nobody else has a role in a personal knowledge base, so there "everyone" is not offered. */
export function ReaderFields({ hint, isPersonal }: { hint: string; isPersonal: boolean }) {
  const [holders, me] = [useHolders(), useMe()];
  const [who, setWho] = useState("me");
  const [ticked, setTicked] = useState<string[]>([]);
  const others = holders.filter(({ kind, id }) => kind !== "knowledge_base" && id !== me.id);
  const labels = {
    me: words.onlyMe,
    ...(others.length > 0 && { named: words.named }),
    ...(!isPersonal && { everyone: words.everyone }),
  };
  const shown = who in labels ? who : "me";
  return (
    <>
      <SelectField
        label={words.readers}
        hint={hint}
        name="who"
        value={shown}
        onChange={({ target }) => setWho(target.value)}
      >
        <Options labels={labels} />
      </SelectField>
      {shown === "named" && (
        <>
          <Ticks items={others} ticked={ticked} onChange={setTicked} />
          {ticked.map((id) => (
            <input key={id} type="hidden" name="reader" value={id} />
          ))}
        </>
      )}
    </>
  );
}

export const readersOf = ({ text, all }: Values) => ({
  readers: all("reader"),
  everyone: text("who") === "everyone",
});

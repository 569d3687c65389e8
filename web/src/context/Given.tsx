import "./given.css";

import { Link } from "react-router";

import type { Schemas } from "../api/types";
import { lookUp, t } from "../i18n";
import { dotted, number } from "../lib/format";
import { useWorkspace } from "../shell/session";

type Report = Schemas["ContextReport"];
type Props = { manifest: Report; named: Schemas["NamedMemory"][]; hasModel: boolean };

const sized = (text: string, tokens: number) => dotted(text, t.given.tokens(number(tokens)));

/** The manifest in plain words. */
export function Given({ manifest, named, hasModel }: Props) {
  const { home } = useWorkspace();
  const { recent_turns, summarised_turns, constraints, omitted, degraded } = manifest;
  const idsOf = (wanted: string) => manifest.sources.flatMap(({ kind, id }) => (kind === wanted ? id : []));
  const [memories, pages] = [idsOf("memory"), idsOf("guide")];
  const leftOut = Object.entries(t.given.omitted).flatMap(([name, say]) => {
    const count = omitted[name as keyof typeof omitted];
    return count ? say(count) : [];
  });
  const isEmpty = !manifest.sources.length;
  return (
    <details className="given">
      <summary>
        {named.length ? dotted(t.given.title, t.given.memories(memories.length)) : t.given.title}
      </summary>
      {isEmpty && <p>{t.given.onlyQuestion}</p>}
      {!isEmpty && !hasModel && <p>{t.given.forSearch}</p>}
      {!isEmpty && hasModel && (
        <ul>
          {recent_turns > 0 && <li>{sized(t.given.recent(recent_turns), manifest.recent_tokens)}</li>}
          {summarised_turns > 0 && (
            <li>{sized(t.given.summary(summarised_turns, constraints), manifest.summary_tokens)}</li>
          )}
          {memories.length > 0 && (
            <li>
              <Link to={`${home}/memory`}>
                {sized(t.given.memories(memories.length), manifest.memory_tokens)}
              </Link>
              <ul>
                {named.map(({ id, text, state }) => (
                  <li key={id}>{state === "current" ? text : dotted(text, t.remembering.notCurrent)}</li>
                ))}
              </ul>
            </li>
          )}
          {pages.length > 0 && <li>{sized(t.given.guide(pages.join(", ")), manifest.knowledge_tokens)}</li>}
        </ul>
      )}
      {hasModel && leftOut.length > 0 && (
        <>
          <strong>{t.given.leftOut}</strong>
          <ul>
            {leftOut.map((text) => (
              <li key={text}>{text}</li>
            ))}
          </ul>
        </>
      )}
      {degraded.map((code) => (
        <p key={code}>{lookUp(t.activity.degraded, code) ?? code}</p>
      ))}
      {!isEmpty && hasModel && <p>{t.given.notEvidence}</p>}
    </details>
  );
}

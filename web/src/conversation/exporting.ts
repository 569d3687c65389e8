import type { Turn } from "../api/types";
import { QUOTES } from "../ask/choices";
import { placeOf } from "../evidence/place";
import { t } from "../i18n";

/** Bare, a marker could name or define an image. Escaped, it could be inside such a name, hence the colon. */
export const withPlainMarkers = (text: string) =>
  text
    .replace(/\[(\d+)\]\(quoth-(?:citation|evidence):\/\/\w+\)/g, "\\[$1\\]")
    .replace(/(\\\[\d+\\\](?:\\.|[^[\]\\])*\]):/gs, "$1\\:");

/** A file's name or a heading must not turn into a link or an image wherever this is pasted. */
export const literal = (text: string) => text.replace(/\s+/g, " ").replace(/[\\`*_[\]<>&!|~]/g, "\\$&");

export function asMarkdown(turn: Turn) {
  const sources = turn.citations.map(
    (citation) =>
      `- \\[${citation.marker}\\] ${literal(`${[citation.source, citation.path].filter(Boolean).join("/")}, ${placeOf(citation)}`)} (\`${citation.revision.slice(0, 12)}\`)`,
  );
  for (const { marker, source, path } of turn.gone)
    sources.push(`- \\[${marker}\\] ${literal([source, path].filter(Boolean).join("/"))} (${t.answer.gone})`);
  const parts = [
    turn.answerer === QUOTES && `*${t.answer.quoted}*`,
    withPlainMarkers(turn.text).trim(),
    sources.length > 0 && `**${t.answer.sources}**\n\n${sources.join("\n")}`,
  ];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}

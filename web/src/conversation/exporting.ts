import type { Turn } from "../api/types";
import { QUOTES } from "../ask/choices";
import { pathOf, placeOf } from "../evidence/place";
import { pageWords } from "../evidence/Revision";
import { t } from "../i18n";
import { label } from "../verified/words";
import { date } from "../lib/format";

/** Bare, a marker could name or define an image. Escaped, it could be inside such a name, hence the colon. */
export const withPlainMarkers = (text: string) =>
  text
    .replace(/\[(\d+)\]\(quoth-(?:citation|evidence):\/\/\w+\)/g, "\\[$1\\]")
    .replace(/(\\\[\d+\\\](?:\\.|[^[\]\\])*\]):/gs, "$1\\:");

/** A file's name or a heading must not turn into a link or an image wherever this is pasted. */
export const literal = (text: string) => text.replace(/\s+/g, " ").replace(/[\\`*_[\]<>&!|~]/g, "\\$&");

function referenceTo(citation: Turn["citations"][number]) {
  const { source, path, revision, locator } = citation;
  if (!locator?.title)
    return `${literal(`${[source, path].filter(Boolean).join("/")}, ${placeOf(citation)}`)} (\`${revision.slice(0, 12)}\`)`;
  const edited = locator.edited_at ? ` (${pageWords.edited(date(locator.edited_at))})` : "";
  const link = locator.url ? ` <${locator.url.replace(/[\s<>]/g, encodeURIComponent)}>` : "";
  return literal(`${source} › ${pathOf(citation)}, ${placeOf(citation)}${edited}`) + link;
}

export function asMarkdown(turn: Turn) {
  const sources = turn.citations.map((citation) => `- \\[${citation.marker}\\] ${referenceTo(citation)}`);
  for (const { marker, source, path } of turn.gone)
    sources.push(`- \\[${marker}\\] ${literal([source, path].filter(Boolean).join("/"))} (${t.answer.gone})`);
  const parts = [
    turn.answerer === QUOTES && `*${t.answer.quoted}*`,
    turn.verified && `*${literal(label(turn.verified))}*`,
    withPlainMarkers(turn.text).trim(),
    sources.length > 0 && `**${t.answer.sources}**\n\n${sources.join("\n")}`,
  ];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}

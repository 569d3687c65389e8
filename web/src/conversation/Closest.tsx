import type { Turn } from "../api/types";
import { AmbiguousEncoding } from "../evidence/AmbiguousEncoding";
import { t } from "../i18n";
import { CitationChip } from "./Answer";

/** The places that came nearest, where there is no answer. Their text is shown as text, never as Markdown. */
export function Closest({ turn }: { turn: Turn }) {
  return (
    <section className="closest" aria-label={t.answer.closest}>
      <strong>{t.answer.closest}</strong>
      <ul>
        {turn.closest.map((place) => (
          <li key={place.id}>
            <CitationChip citation={place} />
            {turn.outdated.includes(place.id) && <small>{t.answer.closestChanged}</small>}
            <p className="muted">{place.text}</p>
          </li>
        ))}
      </ul>
      <AmbiguousEncoding cited={turn.closest} />
    </section>
  );
}

import type { Turn } from "../api/types";
import { t } from "../i18n";
import { shownPath } from "../lib/format";

/** The citations whose file or source has been erased: they say where they pointed, and no longer open. */
export function GoneCitations({ turn }: { turn: Turn }) {
  if (turn.gone.length === 0) return null;
  return (
    <ul className="citations" aria-label={t.answer.goneSources}>
      {turn.gone.map(({ id, marker, source, path }) => (
        <li key={id} className="citation gone">
          <span className="citation-number">{marker}</span>
          <span className="clip" title={path && shownPath(path)}>
            {shownPath([source, path].filter(Boolean).join(" / "))}
          </span>
          <span className="muted">{t.answer.gone}</span>
        </li>
      ))}
    </ul>
  );
}

import "./knowledge.css";

import { TriangleAlert } from "lucide-react";
import { Link, type To } from "react-router";

import type { Schemas } from "../api/types";
import { pathOf, placeOf } from "../evidence/place";
import { dotted } from "../lib/format";
import { words } from "./words";

export type Item = Omit<Schemas["KnowledgeHit"], "preview">;

export const textClass = ({ reference }: Item) =>
  reference.kind === "code" ? "found-text mono" : "found-text";

export function Heading({ item }: { item: Item }) {
  const { kind, locator } = item.reference;
  const heading = locator?.heading !== item.title && locator?.heading;
  return (
    <div className="row wrap">
      <span className="badge">{words.kinds[kind]}</span>
      {kind !== "memory" && <strong className="clip">{pathOf({ path: item.title, locator })}</strong>}
      <span className="muted">
        {item.document_id ? dotted(item.source, placeOf({ ...item, locator })) : heading}
      </span>
      {item.assessment === "disputed" && (
        <span className="badge" title={words.disputedHint}>
          <TriangleAlert aria-hidden /> {words.disputed}
        </span>
      )}
    </div>
  );
}

export function Found({ hit, to }: { hit: Schemas["KnowledgeHit"]; to: To }) {
  return (
    <Link className="card found" to={to}>
      <Heading item={hit} />
      <div className={textClass(hit)}>{hit.preview.replace(/\n\s*\n/g, "\n")}</div>
    </Link>
  );
}

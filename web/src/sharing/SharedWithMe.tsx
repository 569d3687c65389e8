import { NavLink } from "react-router";

import { useApi } from "../api/queries";
import { t } from "../i18n";

export function SharedWithMe() {
  const shares = useApi("list_shares", {}).data;
  if (!shares?.length) return null;
  return (
    <section className="shared-list">
      <h2>{t.sharing.withMe}</h2>
      {shares.map(({ id, question }) => (
        <NavLink key={id} className="nav-item" to={`/shared/${id}`} title={question}>
          <span className="clip">{question}</span>
        </NavLink>
      ))}
    </section>
  );
}

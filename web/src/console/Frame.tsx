import {
  BookCheck,
  Building2,
  Cpu,
  Database,
  GitBranch,
  KeyRound,
  Languages,
  ListChecks,
  LogOut,
  MessageSquareWarning,
  ScrollText,
  ShieldCheck,
  Users,
} from "lucide-react";
import { useEffect } from "react";
import { Navigate, NavLink, Route, Routes, useLocation } from "react-router";

import { useAction } from "../api/queries";
import { language, languages, setLanguage, t } from "../i18n";
import { useIsNarrow } from "../lib/hooks";
import logo from "../ui/logo.svg";
import { Sheet } from "../ui/Modal";
import { Avatar, drawer } from "../ui/Page";
import { AuditPage } from "./AuditPage";
import { FeedbackPage } from "./FeedbackPage";
import { HostsPage } from "./HostsPage";
import { IndexesPage } from "./IndexesPage";
import { JobsPage } from "./JobsPage";
import { ModelsPage } from "./ModelsPage";
import { OperatorsPage } from "./OperatorsPage";
import { OrganisationsPage } from "./OrganisationsPage";
import { PasskeysPage } from "./PasskeysPage";
import { PeoplePage } from "./PeoplePage";
import { ReviewPage } from "./ReviewPage";
import { CurrentOperator, holds, type Operator, signOut } from "./session";
import { words } from "./words";

const PAGES = [
  { path: "jobs", role: "viewer", Icon: ListChecks, Content: JobsPage },
  { path: "indexes", role: "viewer", Icon: Database, Content: IndexesPage },
  { path: "review", role: "support", Icon: BookCheck, Content: ReviewPage },
  { path: "feedback", role: "support", Icon: MessageSquareWarning, Content: FeedbackPage },
  { path: "models", role: "viewer", Icon: Cpu, Content: ModelsPage },
  { path: "organisations", role: "viewer", Icon: Building2, Content: OrganisationsPage },
  { path: "people", role: "support", Icon: Users, Content: PeoplePage },
  { path: "hosts", role: "viewer", Icon: GitBranch, Content: HostsPage },
  { path: "operators", role: "admin", Icon: ShieldCheck, Content: OperatorsPage },
  { path: "audit", role: "admin", Icon: ScrollText, Content: AuditPage },
  { path: "passkeys", role: "viewer", Icon: KeyRound, Content: PasskeysPage },
] as const;

const pagesFor = (me: Operator) => PAGES.filter(({ role }) => holds(me, role));

export function Frame({ me }: { me: Operator }) {
  const [isNarrow, isDrawerOpen, { key }] = [useIsNarrow(), drawer.useValue(), useLocation()];
  useEffect(() => drawer.set(false), [key]);
  return (
    <CurrentOperator value={me}>
      <div className="shell console">
        {!isNarrow && <Sidebar me={me} />}
        {isNarrow && isDrawerOpen && (
          <Sheet side="left" title={t.nav.label} onClose={() => drawer.set(false)}>
            <Sidebar me={me} />
          </Sheet>
        )}
        <main>
          <Routes>
            {pagesFor(me).map(({ path, Content }) => (
              <Route key={path} path={path} element={<Content />} />
            ))}
            <Route path="*" element={<Navigate to="/admin/jobs" replace />} />
          </Routes>
        </main>
      </div>
    </CurrentOperator>
  );
}

function Sidebar({ me }: { me: Operator }) {
  const leaving = useAction(signOut, { refreshes: false });
  const other = language === "en" ? "zh-Hans" : "en";
  return (
    <nav className="sidebar" aria-label={t.nav.label}>
      <div className="nav-item identity inert">
        <img src={logo} alt="" width={24} height={24} />
        {words.title}
      </div>
      <div className="sidebar-lists">
        {pagesFor(me).map(({ path, Icon }) => (
          <NavLink key={path} className="nav-item" to={`/admin/${path}`}>
            <Icon aria-hidden />
            {words[path].title}
          </NavLink>
        ))}
      </div>
      <div>
        <div className="nav-item identity inert">
          <Avatar name={me.name} />
          <span className="clip">{me.name}</span>
          <span className="badge">{words.roles[me.role]}</span>
        </div>
        <button className="nav-item" lang={other} onClick={() => setLanguage(other)}>
          <Languages aria-hidden />
          {languages[other]}
        </button>
        <button className="nav-item" onClick={() => leaving.mutate()}>
          <LogOut aria-hidden />
          {words.signOut}
        </button>
      </div>
    </nav>
  );
}

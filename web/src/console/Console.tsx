import "./console.css";

import type { ReactNode } from "react";
import { Route, Routes, useLocation } from "react-router";

import { useApi } from "../api/queries";
import { Entry } from "../entry/Entry";
import { Loaded } from "../ui/Loaded";
import { Notice, ProblemNotice } from "../ui/Notice";
import { RegistrationPage, SignInPage } from "./Entrance";
import { Frame } from "./Frame";
import { hasPasskeys } from "./passkeys";
import { useOperatorSession } from "./session";
import { words } from "./words";

export default function Console() {
  const door = useApi("get_console_door", {}, { staleTime: Infinity });
  if (door.error) {
    return (
      <Entry title={words.title}>
        <ProblemNotice problem={door.error} />
      </Entry>
    );
  }
  return (
    <Loaded query={door}>
      {({ url, has_cookie }) => (
        <WherePasskeysWork url={url}>
          <Routes>
            <Route path="invitation" element={<RegistrationPage />} />
            <Route path="*" element={<Inside hadCookie={has_cookie} />} />
          </Routes>
        </WherePasskeysWork>
      )}
    </Loaded>
  );
}

/** Checked before anything else, so that no invitation is used up where it cannot work. */
function WherePasskeysWork({ url, children }: { url: string; children: ReactNode }) {
  const { pathname, hash } = useLocation();
  if (new URL(url).origin !== location.origin) {
    return (
      <Entry title={words.title} hint={words.entry.elsewhere}>
        <a className="button primary" href={url + pathname.slice("/admin".length) + hash}>
          {url}
        </a>
        <small>{words.entry.elsewhereHint}</small>
      </Entry>
    );
  }
  if (hasPasskeys()) return children;
  return (
    <Entry title={words.title}>
      <Notice tone="warning">{words.entry.unsupported}</Notice>
    </Entry>
  );
}

function Inside({ hadCookie }: { hadCookie: boolean }) {
  return (
    <Loaded query={useOperatorSession(hadCookie)}>{(me) => (me ? <Frame me={me} /> : <SignInPage />)}</Loaded>
  );
}

import { useRef } from "react";
import { Link, useLocation, useNavigate } from "react-router";

import { api, isRefusal } from "../api/client";
import { useApi } from "../api/queries";
import type { Schemas } from "../api/types";
import { Entry } from "../entry/Entry";
import { t } from "../i18n";
import { Form } from "../ui/Form";
import { Loaded } from "../ui/Loaded";
import { createPasskey, showPasskey } from "./passkeys";
import { signedIn } from "./session";
import { words } from "./words";

export function SignInPage() {
  const signIn = async () => {
    const answer = await showPasskey(await api("start_operator_sign_in", {}));
    signedIn(await api("finish_operator_sign_in", answer));
  };
  return (
    <Entry title={words.title} hint={words.entry.hint}>
      <Form submit={words.entry.signIn} action={signIn} refreshes={false} />
      <small>
        {words.entry.first} <code>quoth admin operators invite NAME</code>
      </small>
    </Entry>
  );
}

export function RegistrationPage() {
  const [token, navigate] = [useLocation().hash.slice(1), useNavigate()];
  const invitee = useApi("inspect_operator_invitation", { body: { token } }, { staleTime: Infinity });
  // Starting uses the invitation up, so after a cancelled prompt the same ceremony is tried again.
  const started = useRef(new Map<string, Schemas["Ceremony"]>());
  const register = async () => {
    const ceremony = started.current.get(token) ?? (await api("start_registration", { body: { token } }));
    started.current.set(token, ceremony);
    signedIn(await api("finish_registration", await createPasskey(ceremony)));
    await navigate("/admin", { replace: true });
  };
  if (isRefusal(invitee.error)) {
    return (
      <Entry title={t.entry.spentTitle} hint={t.entry.spentInvitation}>
        <Link className="button primary" to="/admin">
          {t.entry.signIn}
        </Link>
      </Entry>
    );
  }
  return (
    <Loaded query={invitee}>
      {({ name, role }) => (
        <Entry title={words.title} hint={words.entry.invited(name, words.roles[role])}>
          <Form submit={words.entry.create} action={register} refreshes={false} />
          <small>{words.entry.createHint}</small>
        </Entry>
      )}
    </Loaded>
  );
}

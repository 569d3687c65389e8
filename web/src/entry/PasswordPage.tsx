import { Link, useLocation, useNavigate } from "react-router";

import { api, isRefusal } from "../api/client";
import { useApi } from "../api/queries";
import { t } from "../i18n";
import { signedIn } from "../shell/session";
import { Field, Form, type Values } from "../ui/Form";
import { Loaded } from "../ui/Loaded";
import { Entry, NameField, NewPasswordField } from "./Entry";

export function PasswordPage() {
  const [token, navigate] = [useLocation().hash.slice(1), useNavigate()];
  const link = useApi("inspect_password_link", { body: { token } }, { staleTime: Infinity });
  const save = async ({ text }: Values) => {
    const owner = link.data?.email ? {} : { email: text("email"), name: text("name") };
    const me = await api("use_password_link", { body: { token, password: text("password"), ...owner } });
    await navigate("/", { replace: true });
    signedIn(me);
  };
  if (isRefusal(link.error)) return <SpentLink hint={t.entry.spentPasswordLink} />;
  return (
    <Loaded query={link}>
      {({ email }) => (
        <Entry title={email ? t.entry.resetTitle : t.entry.welcome} hint={email ?? t.entry.welcomeHint}>
          <Form submit={email ? t.entry.setPassword : t.entry.start} action={save} refreshes={false}>
            {!email && <NameField />}
            {!email && (
              <Field label={t.entry.email} name="email" type="email" autoComplete="username" required />
            )}
            <NewPasswordField />
          </Form>
        </Entry>
      )}
    </Loaded>
  );
}

export function SpentLink({ hint }: { hint: string }) {
  return (
    <Entry title={t.entry.spentTitle} hint={hint}>
      <Link className="button primary" to="/">
        {t.entry.signIn}
      </Link>
    </Entry>
  );
}

import { useMatch } from "react-router";

import { api } from "../api/client";
import { useAction, useApi } from "../api/queries";
import { t } from "../i18n";
import { signedIn } from "../shell/session";
import { Button } from "../ui/Button";
import { Field, Form } from "../ui/Form";
import { Entry } from "./Entry";
import { signOnLabel, startSignOn } from "./signOn";

export function SignInPage() {
  return (
    <Entry
      title={t.entry.signInTitle}
      hint={useMatch("/kb/shared") ? t.entry.signInForShare : t.entry.tagline}
    >
      <SignOnButton />
      <SignInForm />
      <small>{t.entry.forgotten}</small>
    </Entry>
  );
}

export function SignOnButton() {
  const offer = useApi("get_sign_on", {}).data;
  const starting = useAction(startSignOn, { refreshes: false });
  if (!offer?.enabled) return null;
  return (
    <Button busy={starting.isPending} onClick={() => starting.mutate()}>
      {signOnLabel(offer.name)}
    </Button>
  );
}

export function SignInForm({ email }: { email?: string }) {
  return (
    <Form
      submit={t.entry.signIn}
      refreshes={false}
      action={({ text }) =>
        api("sign_in", { body: { email: text("email"), password: text("password") } }).then(signedIn)
      }
    >
      <Field
        label={t.entry.email}
        name="email"
        inputMode="email"
        autoCapitalize="none"
        autoComplete="username"
        defaultValue={email}
        required
        autoFocus
      />
      <Field
        label={t.entry.password}
        name="password"
        type="password"
        autoComplete="current-password"
        required
      />
    </Form>
  );
}

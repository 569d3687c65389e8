import type { ReactNode } from "react";

import { language, languages, setLanguage, t } from "../i18n";
import { Button } from "../ui/Button";
import { Field } from "../ui/Form";
import logo from "../ui/logo.svg";

export function Entry({ title, hint, children }: { title: string; hint?: string; children?: ReactNode }) {
  const other = language === "en" ? "zh-Hans" : "en";
  return (
    <main className="entry">
      <title>{`${title} · Quoth`}</title>
      <div className="entry-card">
        <img src={logo} alt="" width={40} height={40} />
        <div>
          <h1>{title}</h1>
          {hint && <p className="muted">{hint}</p>}
        </div>
        {children}
      </div>
      <Button look="quiet" lang={other} onClick={() => setLanguage(other)}>
        {languages[other]}
      </Button>
    </main>
  );
}

export function NewPasswordField({ label = t.entry.password }: { label?: string }) {
  return (
    <Field
      label={label}
      hint={t.entry.passwordHint}
      name="password"
      type="password"
      autoComplete="new-password"
      minLength={10}
      required
    />
  );
}

export function NameField() {
  return (
    <Field label={t.entry.yourName} name="name" autoComplete="name" maxLength={100} required autoFocus />
  );
}

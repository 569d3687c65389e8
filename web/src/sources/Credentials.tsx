import { t } from "../i18n";
import { Field, TextField, type Values } from "../ui/Form";

export function CredentialFields({ url }: { url: string }) {
  if (/^\s*(ssh:\/\/|[\w.-]+@[\w.-]+:)/.test(url)) {
    return (
      <TextField label={t.sources.sshKey} hint={t.sources.sshKeyHint} name="ssh_key" spellCheck={false} />
    );
  }
  return (
    <div className="two-columns">
      <Field
        label={t.sources.token}
        hint={t.sources.tokenHint}
        name="token"
        type="password"
        autoComplete="new-password"
      />
      <Field label={t.sources.username} name="username" placeholder="git" />
    </div>
  );
}

export function credentialsOf({ text }: Values) {
  if (text("ssh_key").trim()) return { ssh_key: text("ssh_key") };
  return text("token").trim() ? { token: text("token"), username: text("username").trim() || "git" } : null;
}

export const patternsOf = ({ text }: Values) =>
  text("excludes")
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

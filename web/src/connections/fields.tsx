import { useState } from "react";

import type { Schemas } from "../api/types";
import { Checkbox, Field, TextField, type Values } from "../ui/Form";
import { Segments } from "../ui/Segments";
import { type KINDS, words } from "./words";

type Choice = Schemas["RepositoryChoice"];

export function CredentialFields({ kind }: { kind: keyof typeof KINDS }) {
  const [way, setWay] = useState<keyof typeof words.credentialKinds>("token");
  return (
    <>
      {kind === "github" && (
        <Segments label={words.signsIn} options={words.credentialKinds} value={way} onChange={setWay} />
      )}
      {kind === "github" && way === "app" ? (
        <>
          <Field label={words.appId} name="app_id" required />
          <TextField
            label={words.privateKey}
            hint={words.privateKeyHint}
            name="private_key"
            spellCheck={false}
            required
          />
        </>
      ) : (
        <Field
          label={words.token}
          hint={words.scopes[kind]}
          name="token"
          type="password"
          autoComplete="new-password"
          required
        />
      )}
    </>
  );
}

export const credentialsOf = ({ text }: Values): Schemas["HostCredentials"] =>
  text("app_id") ? { app_id: text("app_id"), private_key: text("private_key") } : { token: text("token") };

export function ChoiceFields({ choice }: { choice?: Choice }) {
  const list = (name: "include" | "exclude" | "topics") => ({
    name,
    rows: 2,
    spellCheck: false,
    defaultValue: choice?.[name]?.join("\n"),
  });
  return (
    <>
      <TextField label={words.include} hint={words.includeHint} {...list("include")} />
      <TextField label={words.exclude} {...list("exclude")} />
      <TextField label={words.topics} hint={words.topicsHint} {...list("topics")} />
      <Checkbox label={words.forks} name="forks" defaultChecked={choice?.forks} />
      <Checkbox label={words.archived} name="archived" defaultChecked={choice?.archived} />
      <Checkbox label={words.discussions} name="discussions" defaultChecked={choice?.discussions ?? true} />
    </>
  );
}

export function choiceOf({ text }: Values): Choice {
  const list = (name: string) =>
    text(name)
      .split(/[\n,，]/)
      .map((each) => each.trim())
      .filter(Boolean);
  return {
    include: list("include"),
    exclude: list("exclude"),
    topics: list("topics"),
    forks: text("forks") !== "",
    archived: text("archived") !== "",
    discussions: text("discussions") !== "",
  };
}

import { useState } from "react";

import { baseName, canEdit } from "../access/names";
import { api, type Input } from "../api/client";
import { useAction, useApi } from "../api/queries";
import type { KnowledgeBase, Source } from "../api/types";
import { t } from "../i18n";
import { useWorkspace } from "../shell/session";
import { Checkbox, Field, Form, SelectField, TextField, type Values } from "../ui/Form";
import { Notice, ProblemNotice } from "../ui/Notice";
import { Segments } from "../ui/Segments";
import { CredentialFields, credentialsOf, patternsOf } from "./Credentials";
import { DropZone } from "./DropZone";
import { type Picked, upload } from "./uploads";

interface Props {
  bases: KnowledgeBase[];
  into?: string;
  onAdded?: (source: Source) => void;
}

export function AddSource({ bases, into, onAdded }: Props) {
  const { workspace_id } = useWorkspace();
  const editable = bases.filter(canEdit);
  const [baseId, setBaseId] = useState(into);
  const [kind, setKind] = useState<Source["kind"]>("git");
  const [url, setUrl] = useState("");
  const [isRestricted, setRestricted] = useState(false);
  const folders = useApi("list_server_folders", { workspace_id }).data ?? [];
  // Unless someone says otherwise, what they add is theirs alone.
  const base =
    editable.find(({ id }) => id === baseId) ?? editable.find(({ personal }) => personal) ?? editable[0];

  const add = async (body: Input<"add_source">["body"]) => {
    const readers = isRestricted && !base?.personal ? [] : null;
    const source = await api("add_source", {
      workspace_id,
      knowledge_base_id: base?.id ?? "",
      body: { ...body, readers },
    });
    onAdded?.(source);
    return source;
  };
  const submit = (values: Values) => {
    const { text } = values;
    const common = { name: text("name").trim() || null, excludes: patternsOf(values) };
    if (kind === "folder") return add({ kind, path: text("path").trim(), ...common });
    return add({
      kind: "git",
      url: url.trim(),
      branch: text("branch").trim() || null,
      subfolder: text("subfolder").trim(),
      credentials: credentialsOf(values),
      ...common,
    });
  };
  const dropping = useAction(
    async (files: Picked[]) => {
      const source = await add({ kind: "uploads", name: await freeName(workspace_id, files) });
      void upload(workspace_id, source.id, files);
    },
    { inline: true },
  );

  if (!base) return <Notice>{t.sources.cannotAdd}</Notice>;
  const { folder, ...kinds } = t.sources.kinds;
  const destination = (
    <>
      {editable.length > 1 && (
        <SelectField
          label={t.sources.addTo}
          value={base.id}
          onChange={(event) => setBaseId(event.target.value)}
        >
          {editable.map((option) => (
            <option key={option.id} value={option.id}>
              {baseName(option)}
            </option>
          ))}
        </SelectField>
      )}
      {base.personal ? (
        <small>{t.sources.onlyYou}</small>
      ) : (
        <Checkbox
          label={t.sources.restrict}
          hint={
            isRestricted
              ? t.sources.restrictHint
              : base.allow_knowledge_qa_without_source_access
                ? t.sources.everyoneAsks
                : t.sources.everyoneReads
          }
          checked={isRestricted}
          onChange={(event) => setRestricted(event.target.checked)}
        />
      )}
    </>
  );

  return (
    <div
      className="form add-source"
      onDragEnter={({ dataTransfer }) => dataTransfer.types.includes("Files") && setKind("uploads")}
    >
      <Segments
        label={t.sources.kind}
        options={folders.length ? { ...kinds, folder } : kinds}
        value={kind}
        onChange={setKind}
      />
      {kind === "uploads" ? (
        <>
          {destination}
          <DropZone onFiles={dropping.mutate} />
          {dropping.error && <ProblemNotice problem={dropping.error} />}
        </>
      ) : (
        <Form key={kind} submit={t.sources.add} action={submit}>
          {kind === "git" ? (
            <Field
              label={t.sources.url}
              placeholder="https://github.com/team/project"
              inputMode="url"
              autoCapitalize="none"
              spellCheck={false}
              required
              value={url}
              onChange={(event) => setUrl(event.target.value)}
            />
          ) : (
            <Field
              label={t.sources.path}
              hint={t.sources.pathHint(folders.join(", "))}
              name="path"
              spellCheck={false}
              required
            />
          )}
          <details>
            <summary>{kind === "git" ? t.sources.gitOptions : t.sources.options}</summary>
            <div className="form">
              {kind === "git" && <CredentialFields url={url} />}
              {kind === "git" && (
                <div className="two-columns">
                  <Field label={t.sources.branch} name="branch" placeholder={t.sources.defaultBranch} />
                  <Field label={t.sources.subfolder} name="subfolder" placeholder="docs" />
                </div>
              )}
              <Field label={t.common.name} name="name" maxLength={100} />
              <TextField label={t.sources.exclude} hint={t.sources.excludeHint} name="excludes" rows={2} />
            </div>
          </details>
          {destination}
        </Form>
      )}
    </div>
  );
}

/** The dropped folder's name, or a plain one, numbered if it is taken. */
async function freeName(workspace_id: string, files: Picked[]) {
  const tops = new Set(files.map(({ path }) => (path.includes("/") ? path.split("/")[0] : undefined)));
  const stem = ((tops.size === 1 ? [...tops][0] : undefined) ?? t.sources.documents).slice(0, 90);
  const taken = new Set((await api("list_sources", { workspace_id })).map(({ name }) => name.toLowerCase()));
  let name = stem;
  for (let number = 2; taken.has(name.toLowerCase()); number++) name = `${stem} ${number}`;
  return name;
}

import { Settings2, Trash2 } from "lucide-react";
import { useState } from "react";
import { useNavigate } from "react-router";

import { api } from "../api/client";
import { queries } from "../api/queries";
import type { Schemas, Source } from "../api/types";
import { words } from "../connections/words";
import { t } from "../i18n";
import { useWorkspace } from "../shell/session";
import { Checkbox, Field, TextField, type Values } from "../ui/Form";
import { Menu, MenuItem } from "../ui/Menu";
import { FormModal } from "../ui/Modal";
import { AddressFields, addressOf } from "./Address";
import { credentialsOf, patternsOf } from "./Credentials";
import { isRemote } from "./status";

export function SourceMenu({ source, settings }: { source: Source; settings: Schemas["SourceSettings"] }) {
  const { workspace_id, home } = useWorkspace();
  const navigate = useNavigate();
  const [modal, setModal] = useState<"settings" | "delete">();
  const close = () => setModal(undefined);
  const at = { workspace_id, source_id: source.id };
  const hasAddress = isRemote(source) && !source.connection_id;

  const save = (values: Values) => {
    const [name, branch, embed] = [
      values.text("name").trim(),
      values.text("branch").trim(),
      values.text("embed") !== "",
    ];
    // Only the differences are sent, so that what someone else has changed meanwhile stays.
    const patterns = patternsOf(values);
    const before = settings.excludes.map((pattern) => pattern.trim());
    const body = {
      name: name === source.name ? null : name,
      embed: embed === settings.embed ? null : embed,
      encoding: values.text("encoding").trim() || "auto",
      excludes: patterns.filter((pattern) => !before.includes(pattern)),
      remove_excludes: settings.excludes.filter((pattern) => !patterns.includes(pattern.trim())),
      credentials: credentialsOf(values),
      ...(hasAddress && addressOf(values, settings)),
      ...(isRemote(source) &&
        branch !== (settings.branch ?? "") && { branch: branch || "HEAD", expected_branch: settings.branch }),
    };
    return api("update_source", { ...at, body });
  };
  const remove = async () => {
    await api("delete_source", at);
    await navigate(`${home}/sources`);
    await queries.invalidateQueries({ queryKey: ["list_sources"] });
  };

  const encoding = (
    <Field
      label={t.encodings.label}
      hint={t.encodings.hint}
      name="encoding"
      defaultValue={settings.encoding ?? ""}
      placeholder={t.encodings.automatic}
      maxLength={100}
    />
  );
  // All else about a site is set on its connection.
  const isSite = source.kind === "site";
  const saveEncoding = ({ text }: Values) =>
    api("update_source", { ...at, body: { encoding: text("encoding").trim() || "auto" } });

  return (
    <>
      <Menu>
        <MenuItem icon={Settings2} onSelect={() => setModal("settings")}>
          {t.common.settings}
        </MenuItem>
        {!isSite && (
          <MenuItem icon={Trash2} danger onSelect={() => setModal("delete")}>
            {t.common.delete}
          </MenuItem>
        )}
      </Menu>
      {modal === "settings" && isSite && (
        <FormModal title={t.common.settings} submit={t.common.save} action={saveEncoding} onClose={close}>
          {encoding}
        </FormModal>
      )}
      {modal === "settings" && !isSite && (
        <FormModal title={t.common.settings} submit={t.common.save} action={save} onClose={close}>
          <Field label={t.common.name} name="name" defaultValue={source.name} maxLength={100} required />
          {isRemote(source) && (
            <Field
              label={t.sources.branch}
              name="branch"
              defaultValue={settings.branch ?? ""}
              placeholder={t.sources.defaultBranch}
            />
          )}
          {hasAddress && <AddressFields settings={settings} />}
          <TextField
            label={t.sources.exclude}
            hint={`${t.sources.excludeHint} ${t.sources.excludeErases}`}
            name="excludes"
            defaultValue={settings.excludes.join("\n")}
            rows={4}
          />
          {encoding}
          <Checkbox
            label={t.sources.meaning}
            hint={t.sources.meaningHint}
            name="embed"
            defaultChecked={settings.embed}
          />
        </FormModal>
      )}
      {modal === "delete" && (
        <FormModal
          title={t.common.deleteNamed(source.name)}
          description={
            source.part === "code" ? `${words.comesBack} ${t.sources.deleteHint}` : t.sources.deleteHint
          }
          submit={t.common.delete}
          danger
          refreshes={false}
          action={remove}
          onClose={close}
        />
      )}
    </>
  );
}

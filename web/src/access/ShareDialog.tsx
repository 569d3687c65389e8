import { X } from "lucide-react";
import { useState } from "react";

import { api } from "../api/client";
import { useAction, useApi } from "../api/queries";
import type { Holder, Schemas, Source } from "../api/types";
import { t } from "../i18n";
import { dotted } from "../lib/format";
import { useWorkspace } from "../shell/session";
import { Button, IconButton } from "../ui/Button";
import { Checkbox, Options, Toggle } from "../ui/Form";
import { Loaded } from "../ui/Loaded";
import { Modal } from "../ui/Modal";
import { Avatar, Section } from "../ui/Page";
import "./access.css";
import { AddHolder, HolderItem, nameOf, useHolders } from "./holders";
import { MirroredGrants } from "./MirroredGrants";
import { StandingItem } from "./StandingItem";
import { words } from "./words";

type Level = Schemas["Grant"]["level"];
type Standing = Schemas["Standing"];

const SHOWN_AT_FIRST = 12;

export function ShareDialog(props: { source: Source; people: Standing[]; onClose: () => void }) {
  const { source, people, onClose } = props;
  const access = useApi("get_source_access", {
    workspace_id: useWorkspace().workspace_id,
    source_id: source.id,
  });
  const description = access.data?.mirrored ? words.mirroredHint : words.levelsHint;
  return (
    <Modal title={words.shareNamed(source.name)} description={description} onClose={onClose}>
      <Loaded query={access}>
        {(loaded) =>
          loaded.mirrored ? (
            <MirroredGrants source={source} readers={loaded.mirrored} sharedInto={loaded.shared_into} />
          ) : (
            <Grants source={source} access={loaded} />
          )
        }
      </Loaded>
      <RealAccess people={people} />
    </Modal>
  );
}

function Grants({ source, access }: { source: Source; access: Schemas["SourceAccess"] }) {
  const [{ workspace_id }, holders] = [useWorkspace(), useHolders()];
  const at = { workspace_id, source_id: source.id };
  const bases = useApi("list_knowledge_bases", { workspace_id }).data ?? [];
  const [newLevel, setNewLevel] = useState<Level>("read");
  const [include_uncommitted, setIncludeUncommitted] = useState(false);
  const home = bases.find(({ id }) => id === source.knowledge_base_ids[0]);
  const grantOf = (holder: Holder) => access.grants.find((grant) => grant.holder.id === holder.id);
  const isSwitchOn = home?.allow_knowledge_qa_without_source_access;

  const open = (on: boolean) => api("open_source_to_questions", { ...at, body: { open: on } });
  const give = ({ kind, id }: Holder, body: Schemas["Granting"]) =>
    api("grant_source", { ...at, kind, holder_id: id, body });
  const add = ({ kind, id }: Holder) => {
    const body = { level: newLevel, include_uncommitted };
    return kind === "knowledge_base"
      ? api("share_source", { ...at, knowledge_base_id: id, body: { ...body, grant_access: true } })
      : give({ kind, id }, body);
  };
  const changing = useAction(async ({ holder, level }: { holder: Holder; level?: Level }) => {
    if (level) {
      // Whoever holds a grant that counts was agreed to when they were added.
      const isAgreed = include_uncommitted || grantOf(holder)?.needs_role === false;
      return give(holder, { level, include_uncommitted: isAgreed });
    }
    // Whoever takes it from everyone does not expect the switch to keep it open.
    if (holder.id === home?.id && isSwitchOn) await open(false);
    return api("revoke_source", { ...at, kind: holder.kind, holder_id: holder.id });
  });
  const unsharing = useAction((knowledge_base_id: string) =>
    api("unshare_source", { ...at, knowledge_base_id }),
  );
  if (!home) return null;

  const own: Holder = { kind: "knowledge_base", id: home.id };
  const rows = [
    ...(home.personal && grantOf(own)?.level === "read" ? [] : [own]),
    ...access.shared_into.map((id): Holder => ({ kind: "knowledge_base", id })),
    ...access.grants.map(({ holder }) => holder).filter(({ kind }) => kind !== "knowledge_base"),
  ];
  const candidates = holders.filter(
    ({ kind, id }) =>
      !rows.some((row) => row.id === id) &&
      (kind !== "knowledge_base" ||
        bases.some((base) => base.id === id && base.role === "manager" && !base.personal)),
  );

  return (
    <>
      {access.holds_uncommitted && (
        <Checkbox
          label={words.uncommitted}
          hint={words.uncommittedHint}
          checked={include_uncommitted}
          onChange={(event) => setIncludeUncommitted(event.target.checked)}
        />
      )}
      <div className="card access-rows">
        {rows.map((holder) => {
          const [named, grant, isBase] = [
            nameOf(holders, holder),
            grantOf(holder),
            holder.kind === "knowledge_base",
          ];
          const isDormant = home.personal && !isBase && grant?.needs_role;
          const hint = isDormant
            ? words.dormant
            : dotted(named.hint, holder.kind === "group" && words.groupHint);
          return (
            <HolderItem key={holder.id} holder={{ ...named, hint }}>
              {isDormant && (
                <Button onClick={() => changing.mutate({ holder, level: grant.level })}>
                  {words.activate}
                </Button>
              )}
              <select
                aria-label={words.levelOf(named.name)}
                value={grant?.level ?? ""}
                onChange={({ target }) =>
                  changing.mutate({ holder, level: (target.value || undefined) as Level | undefined })
                }
              >
                <Options labels={words.levels} />
                {isBase && <option value="">{words.noGrant}</option>}
              </select>
              {holder.id !== home.id && (
                <IconButton
                  icon={X}
                  label={isBase ? words.unshare(named.name) : t.common.removeNamed(named.name)}
                  onClick={() => (isBase ? unsharing.mutate(holder.id) : changing.mutate({ holder }))}
                />
              )}
            </HolderItem>
          );
        })}
        {isSwitchOn && (
          <Toggle
            label={words.followsSwitch}
            hint={words.followsSwitchHint(home.name)}
            on={access.open_to_questions}
            change={open}
          />
        )}
        {(include_uncommitted || !access.holds_uncommitted) && (
          <AddHolder label={words.giveTo} from={candidates} add={add}>
            <select
              aria-label={words.level}
              value={newLevel}
              onChange={(event) => setNewLevel(event.target.value as Level)}
            >
              <Options labels={words.levels} />
            </select>
          </AddHolder>
        )}
      </div>
    </>
  );
}

function RealAccess({ people }: { people: Standing[] }) {
  const holders = useHolders();
  const [showsAll, setShowsAll] = useState(false);
  const ordered = (["read", "ask", null] as const).flatMap((level) =>
    people.filter((each) => each.level === level),
  );
  return (
    <Section title={words.really}>
      <div className="card">
        {ordered.slice(0, showsAll ? undefined : SHOWN_AT_FIRST).map((standing) => {
          const { name } = nameOf(holders, { kind: "person", id: standing.person_id });
          return (
            <StandingItem
              key={standing.person_id}
              {...{ standing, holders }}
              lead={<Avatar name={name} />}
              title={name}
            />
          );
        })}
      </div>
      {!showsAll && people.length > SHOWN_AT_FIRST && (
        <Button onClick={() => setShowsAll(true)}>{words.showAll(people.length)}</Button>
      )}
    </Section>
  );
}

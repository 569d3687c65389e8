import { Coins, Eye, KeyRound, Trash2, UserCheck, UserMinus, UserX } from "lucide-react";
import { useState } from "react";

import { PasswordLink } from "../account/PasswordLink";
import { words as accountWords } from "../account/words";
import { api } from "../api/client";
import { useAction, useApi } from "../api/queries";
import type { Schemas } from "../api/types";
import { lookUp, t } from "../i18n";
import { RemovePerson } from "../leaving/RemovePerson";
import { dotted } from "../lib/format";
import { MonthlyLimitModal, useMonthlyLimits } from "../organisation/MonthlyLimit";
import { useWorkspace } from "../shell/session";
import { Options } from "../ui/Form";
import { Menu, MenuItem } from "../ui/Menu";
import { FormModal } from "../ui/Modal";
import { Avatar, Item, Section } from "../ui/Page";
import "./access.css";
import { MemberAccess } from "./MemberAccess";
import { words } from "./words";

type Member = Schemas["Member"];
type Role = Schemas["RoleChange"]["role"];
type Dialog = "access" | "limit" | "password" | "deactivate" | "leaveWorkspace" | "leaveOrganisation";

/** The workspace's members and, for the organisation's admins, its other people too. */
export function People({ members }: { members: Member[] }) {
  const { organisation_id, isOrganisationAdmin } = useWorkspace();
  const inOrganisation =
    useApi("list_organisation_members", { organisation_id }, { enabled: isOrganisationAdmin }).data ?? [];
  const roleIn = (people: Member[], id: string) => people.find((person) => person.id === id)?.role;
  const others = inOrganisation.filter(({ id }) => !roleIn(members, id));
  const rows = (people: Member[]) => (
    <div className="card access-rows">
      {people.map((person) => (
        <PersonItem
          key={person.id}
          person={person}
          workspaceRole={roleIn(members, person.id)}
          organisationRole={isOrganisationAdmin ? roleIn(inOrganisation, person.id) : undefined}
        />
      ))}
    </div>
  );
  return (
    <>
      <Section title={t.members.inWorkspace(members.length)} hint={t.members.adminsHint}>
        {rows(members)}
      </Section>
      {isOrganisationAdmin && others.length > 0 && (
        <Section title={t.members.elsewhere(others.length)}>{rows(others)}</Section>
      )}
    </>
  );
}

interface Props {
  person: Member;
  /** Left out for someone who is not in this workspace. */
  workspaceRole?: string;
  /** Known only to the organisation's admins. */
  organisationRole?: string;
}

function PersonItem({ person, workspaceRole, organisationRole }: Props) {
  const { workspace_id, organisation_id, isAdmin } = useWorkspace();
  const [inWorkspace, inOrganisation] = [
    { workspace_id, person_id: person.id },
    { organisation_id, person_id: person.id },
  ];
  const [dialog, setDialog] = useState<Dialog>();
  const close = () => setDialog(undefined);
  const update = (body: Schemas["MemberChange"]) =>
    api("update_organisation_member", { ...inOrganisation, body });
  const updating = useAction(update);
  const changingRole = useAction((role: Role) => api("set_member_role", { ...inWorkspace, body: { role } }));
  const limit = useMonthlyLimits().describe(person);
  const managesHere = isAdmin && workspaceRole !== undefined;

  return (
    <Item
      lead={<Avatar name={person.name} />}
      title={person.name}
      hint={dotted(person.email, limit, !person.active && t.members.deactivated)}
    >
      {managesHere ? (
        <select
          aria-label={t.members.workspaceRoleOf(person.name)}
          value={workspaceRole}
          onChange={(event) => changingRole.mutate(event.target.value as Role)}
        >
          <Options labels={t.members.roles} />
        </select>
      ) : (
        workspaceRole && <small>{lookUp(t.members.roles, workspaceRole)}</small>
      )}
      {organisationRole && (
        <select
          aria-label={t.members.organisationRoleOf(person.name)}
          value={organisationRole}
          onChange={(event) => updating.mutate({ role: event.target.value as Role })}
        >
          <Options labels={t.members.organisationRoles} />
        </select>
      )}
      {(managesHere || organisationRole) && (
        <Menu label={t.common.editNamed(person.name)}>
          {managesHere && (
            <MenuItem icon={Eye} onSelect={() => setDialog("access")}>
              {words.seeAccess}
            </MenuItem>
          )}
          {organisationRole && (
            <>
              <MenuItem icon={Coins} onSelect={() => setDialog("limit")}>
                {t.organisation.monthlyLimit}
              </MenuItem>
              {person.active && person.email && (
                <MenuItem icon={KeyRound} onSelect={() => setDialog("password")}>
                  {accountWords.passwordLink}
                </MenuItem>
              )}
              {person.active ? (
                <MenuItem icon={UserX} onSelect={() => setDialog("deactivate")}>
                  {t.organisation.deactivate}
                </MenuItem>
              ) : (
                <MenuItem icon={UserCheck} onSelect={() => updating.mutate({ active: true })}>
                  {t.organisation.reactivate}
                </MenuItem>
              )}
            </>
          )}
          {managesHere && (
            <MenuItem icon={UserMinus} danger onSelect={() => setDialog("leaveWorkspace")}>
              {t.members.removeFromWorkspace}
            </MenuItem>
          )}
          {organisationRole && (
            <MenuItem icon={Trash2} danger onSelect={() => setDialog("leaveOrganisation")}>
              {t.members.removeFromOrganisation}
            </MenuItem>
          )}
        </Menu>
      )}
      {dialog === "access" && <MemberAccess person={person} onClose={close} />}
      {dialog === "password" && <PasswordLink person={person} onClose={close} />}
      {dialog === "limit" && <MonthlyLimitModal person={person} onClose={close} />}
      {dialog === "deactivate" && (
        <FormModal
          title={person.name}
          description={t.organisation.deactivateHint}
          submit={t.organisation.deactivate}
          danger
          action={() => update({ active: false })}
          onClose={close}
        />
      )}
      {dialog === "leaveWorkspace" && <RemovePerson person={person} from="workspace" onClose={close} />}
      {dialog === "leaveOrganisation" && <RemovePerson person={person} from="organisation" onClose={close} />}
    </Item>
  );
}

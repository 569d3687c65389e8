import { Coins } from "lucide-react";
import { useState } from "react";

import { api } from "../api/client";
import { useApi } from "../api/queries";
import { t } from "../i18n";
import { credits, creditWorth } from "../lib/format";
import { useWorkspace } from "../shell/session";
import { Button } from "../ui/Button";
import { Field, type Values } from "../ui/Form";
import { FormModal } from "../ui/Modal";
import { Item } from "../ui/Page";

/** Wherever this is left out, the limit is the one for each person who has none of their own. */
type Person = { id: string; name: string } | undefined;

const words = t.organisation;

/** Only the organisation's admins are told of any. */
export function useMonthlyLimits() {
  const { organisation_id, isOrganisationAdmin } = useWorkspace();
  const funds = useApi("get_credits", { organisation_id }, { enabled: isOrganisationAdmin }).data;
  const of = (person?: Person) => (person ? funds?.monthly_limits[person.id] : funds?.monthly_limit) ?? "";
  const worth = funds ? creditWorth(funds.currency) : "";
  return { of, worth, describe: (person?: Person) => of(person) && words.perMonth(credits(of(person))) };
}

export function DefaultMonthlyLimit() {
  const [isEditing, setEditing] = useState(false);
  return (
    <div className="card">
      <Item
        lead={<Coins aria-hidden />}
        title={words.defaultLimit}
        hint={useMonthlyLimits().describe() || words.noLimit}
      >
        <Button onClick={() => setEditing(true)}>{t.common.edit}</Button>
      </Item>
      {isEditing && <MonthlyLimitModal onClose={() => setEditing(false)} />}
    </div>
  );
}

export function MonthlyLimitModal({ person, onClose }: { person?: Person; onClose: () => void }) {
  const { organisation_id } = useWorkspace();
  const limits = useMonthlyLimits();
  const save = ({ text }: Values) => {
    const body = { credits: text("credits") || null };
    return person
      ? api("set_monthly_limit", { organisation_id, person_id: person.id, body })
      : api("set_default_monthly_limit", { organisation_id, body });
  };
  return (
    <FormModal
      title={person?.name ?? words.defaultLimit}
      submit={t.common.save}
      action={save}
      onClose={onClose}
    >
      <Field
        label={words.monthlyLimit}
        hint={`${words.limitHint} ${limits.worth}`}
        name="credits"
        type="number"
        min={0}
        step="any"
        defaultValue={limits.of(person)}
      />
    </FormModal>
  );
}

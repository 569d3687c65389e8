import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api } from "../api/client";
import { queries } from "../api/queries";
import { t } from "../i18n";
import { useWorkspace } from "../shell/session";
import { Form } from "../ui/Form";
import { Loaded } from "../ui/Loaded";
import { Modal } from "../ui/Modal";
import { HandOver } from "./HandOver";
import { words } from "./words";

interface Props {
  person: { id: string; name: string };
  from: "workspace" | "organisation";
  onClose: () => void;
}

export function RemovePerson({ person, from, onClose }: Props) {
  const { workspace_id, organisation_id } = useWorkspace();
  const [heir, setHeir] = useState<string>();
  const leaver = { person_id: person.id, heir };
  const plan = useQuery({
    queryKey: ["hand-over", from, leaver],
    queryFn: () =>
      from === "workspace"
        ? api("foresee_removal", { workspace_id, ...leaver })
        : api("foresee_organisation_removal", { organisation_id, ...leaver }),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const remove = async () => {
    await (from === "workspace"
      ? api("remove_member", { workspace_id, ...leaver })
      : api("remove_organisation_member", { organisation_id, ...leaver }));
    onClose();
    // Not the plan, which would now be refused.
    await queries.invalidateQueries({ predicate: ({ queryKey }) => queryKey[0] !== "hand-over" });
  };
  return (
    <Modal title={t.common.removeNamed(person.name)} description={words.removal[from]} onClose={onClose}>
      <Loaded query={plan}>
        {(foreseen) => (
          <Form submit={t.common.remove} danger action={remove} refreshes={false} onCancel={onClose}>
            <HandOver plan={foreseen} heir={heir} onChoose={setHeir} />
            {foreseen.own_sources > 0 && <p>{words.kept(foreseen.own_sources)}</p>}
          </Form>
        )}
      </Loaded>
    </Modal>
  );
}

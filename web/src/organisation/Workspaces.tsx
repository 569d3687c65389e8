import { Plus } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";

import { api } from "../api/client";
import { useApi } from "../api/queries";
import { t } from "../i18n";
import { useMe } from "../shell/session";
import { Button } from "../ui/Button";
import { Loaded } from "../ui/Loaded";
import { NameModal } from "../ui/Modal";
import { Item, Section } from "../ui/Page";

export function Workspaces(at: { organisation_id: string }) {
  const me = useMe();
  const [isCreating, setCreating] = useState(false);
  const create = (
    <Button icon={Plus} onClick={() => setCreating(true)}>
      {t.organisation.newWorkspace}
    </Button>
  );
  return (
    <Section title={t.nav.workspaces} hint={t.organisation.workspacesHint} action={create}>
      <Loaded query={useApi("list_workspaces", at)}>
        {(workspaces) => (
          <div className="card">
            {workspaces.map(({ id, name }) => (
              <Item key={id} title={name}>
                {me.workspaces.some((mine) => mine.id === id) ? (
                  <Link className="button plain" to={`/w/${id}`}>
                    {t.common.open}
                  </Link>
                ) : (
                  <small>{t.organisation.notAMember}</small>
                )}
              </Item>
            ))}
          </div>
        )}
      </Loaded>
      {isCreating && (
        <NameModal
          title={t.organisation.newWorkspace}
          save={(name) => api("create_workspace", { ...at, body: { name } })}
          onClose={() => setCreating(false)}
        />
      )}
    </Section>
  );
}

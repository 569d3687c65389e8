import { Link } from "react-router";

import { useApi } from "../api/queries";
import { useWorkspace } from "../shell/session";
import { useSources } from "../sources/status";
import { Loaded } from "../ui/Loaded";
import { Modal } from "../ui/Modal";
import { useHolders } from "./holders";
import { StandingItem } from "./StandingItem";
import { words } from "./words";

/** For a workspace admin: what one person can do with each source that the admin manages. */
export function MemberAccess({
  person,
  onClose,
}: {
  person: { id: string; name: string };
  onClose: () => void;
}) {
  const { workspace_id, home } = useWorkspace();
  const [holders, sources] = [useHolders(), useSources({ everyPart: true }).data];
  return (
    <Modal title={words.accessOf(person.name)} description={words.accessOfHint} onClose={onClose}>
      <Loaded query={useApi("get_member_access", { workspace_id, person_id: person.id })}>
        {(standings) => (
          <div className="card">
            {standings.map((standing) => (
              <StandingItem
                key={standing.source_id}
                {...{ standing, holders }}
                title={
                  <Link to={`${home}/sources/${standing.source_id}`}>
                    {sources?.find(({ id }) => id === standing.source_id)?.name ?? standing.source_id}
                  </Link>
                }
              />
            ))}
            {standings.length === 0 && <p className="item muted">{words.noneManaged}</p>}
          </div>
        )}
      </Loaded>
    </Modal>
  );
}

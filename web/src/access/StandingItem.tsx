import type { ReactNode } from "react";

import { useApi } from "../api/queries";
import type { Schemas } from "../api/types";
import { dotted } from "../lib/format";
import { useWorkspace } from "../shell/session";
import { Item } from "../ui/Page";
import { type Named, nameOf } from "./holders";
import { words } from "./words";

interface Props {
  standing: Schemas["Standing"];
  holders: Named[];
  title: ReactNode;
  lead?: ReactNode;
}

/** What one person can do with one source, and why. */
export function StandingItem({ standing, holders, title, lead }: Props) {
  const bases = useApi("list_knowledge_bases", { workspace_id: useWorkspace().workspace_id }).data;
  const { level, obstacle, grants } = standing;
  const reasons = grants
    .filter((grant) => grant.level === level)
    .map(({ holder }) => {
      if (holder.kind === "person") return words.inPerson;
      if (bases?.some(({ id, personal }) => personal && id === holder.id)) return words.owns;
      return (holder.kind === "group" ? words.inGroup : words.withRole)(nameOf(holders, holder).name);
    });
  const why = dotted(
    ...(obstacle ? [words.obstacles[obstacle]] : reasons),
    standing.by_host && words.byHost[standing.by_host],
    level === "ask" && standing.by_switch && words.bySwitch,
    standing.manages && !reasons.includes(words.owns) && words.manages,
  );
  return (
    <Item lead={lead} title={title} hint={why}>
      <span className={level === "read" ? "badge good" : "badge"}>
        {level ? words.levels[level] : words.noAccess}
      </span>
    </Item>
  );
}

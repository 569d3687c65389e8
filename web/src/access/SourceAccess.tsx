import { UserPlus, Users } from "lucide-react";
import { useState } from "react";

import { useApi } from "../api/queries";
import type { Source } from "../api/types";
import { useMe, useWorkspace } from "../shell/session";
import { Button } from "../ui/Button";
import { Loaded } from "../ui/Loaded";
import { Item, Section } from "../ui/Page";
import { ShareDialog } from "./ShareDialog";
import { words } from "./words";

/** For a source's managers: how many can use it, and the way to its Share dialog. */
export function SourceAccess({ source }: { source: Source }) {
  const [{ workspace_id }, me] = [useWorkspace(), useMe()];
  const [isSharing, setSharing] = useState(false);
  return (
    <Section title={words.access}>
      <Loaded query={useApi("list_source_people", { workspace_id, source_id: source.id })}>
        {(people) => {
          const count = (wanted: string) => people.filter(({ level }) => level === wanted).length;
          const others = people.filter(({ person_id }) => person_id !== me.id);
          const isOnlyYou = count("read") === 1 && !others.some(({ level }) => level);
          const managers = others.filter(({ manages }) => manages).length;
          return (
            <div className="card">
              <Item
                lead={<Users aria-hidden />}
                title={isOnlyYou ? words.onlyYou : words.counts(count("read"), count("ask"))}
                hint={managers > 0 && words.otherManagers(managers)}
              >
                <Button icon={UserPlus} onClick={() => setSharing(true)}>
                  {words.share}
                </Button>
              </Item>
              {isSharing && <ShareDialog source={source} people={people} onClose={() => setSharing(false)} />}
            </div>
          );
        }}
      </Loaded>
    </Section>
  );
}

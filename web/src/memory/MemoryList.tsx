import { Brain } from "lucide-react";
import { Link } from "react-router";

import type { Schemas } from "../api/types";
import { t } from "../i18n";
import { useWorkspace } from "../shell/session";
import { Item } from "../ui/Page";

/** The reply to "What do you remember about me?". */
export function MemoryList({ memories }: { memories: Schemas["NamedMemory"][] }) {
  const { home } = useWorkspace();
  return (
    <div className="card">
      <Item lead={<Brain aria-hidden />} title={memories.length ? t.remembering.listed : t.remembering.none}>
        <Link className="button plain" to={`${home}/memory`}>
          {t.remembering.manage}
        </Link>
      </Item>
      {memories.map(({ id, text, state }) => (
        <Item key={id} title={text} hint={state !== "current" && t.remembering.notCurrent} />
      ))}
    </div>
  );
}

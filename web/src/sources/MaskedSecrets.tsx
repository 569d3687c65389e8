import { keepPreviousData } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "react-router";

import { api } from "../api/client";
import { useAction, useApi } from "../api/queries";
import type { Schemas } from "../api/types";
import { browseUrl } from "../evidence/place";
import { translated } from "../i18n";
import { number, shownPath } from "../lib/format";
import { useWorkspace } from "../shell/session";
import { Button } from "../ui/Button";
import { FormModal } from "../ui/Modal";
import { Item, Section } from "../ui/Page";
import { usePaging } from "../ui/paging";

const AT_A_TIME = 10;

const words = translated(
  {
    title: (count: number) => `Secrets found (${number(count)})`,
    hint: "Unless released, a value is shown as «masked», to people and to models. To see one, download its file.",
    released: "Released",
    release: "Release",
    releaseTitle: "Release this value?",
    releaseHint:
      "Do this only if it is no secret. Wherever this source holds it, models and everyone who may ask about the source will see it.",
    mask: "Mask again",
  },
  {
    title: (count: number) => `发现的机密（${number(count)}）`,
    hint: "除非已放行，它们的值对人和模型都显示为 «masked»。如需查看，请下载所在文件。",
    released: "已放行",
    release: "放行",
    releaseTitle: "放行这个值？",
    releaseHint: "请仅在它并非机密时放行。模型和所有可就此来源提问的人，都将在此来源中的任何位置看到它。",
    mask: "重新遮盖",
  },
);

export function MaskedSecrets({ source }: { source: Schemas["SourceDetail"] }) {
  // Each sync may find others.
  return <Found key={source.revision ?? source.synced_at} source_id={source.id} />;
}

function Found({ source_id }: { source_id: string }) {
  const { workspace_id } = useWorkspace();
  const { page, pager } = usePaging(AT_A_TIME);
  const [releasing, setReleasing] = useState<Schemas["FoundSecret"]>();
  const { data } = useApi(
    "list_secrets",
    { workspace_id, source_id, ...page },
    { placeholderData: keepPreviousData, refetchOnMount: "always" },
  );
  const decide = ({ source_id: holder, fingerprint }: Schemas["FoundSecret"], is_released: boolean) =>
    api("decide_on_secret", { workspace_id, source_id: holder, body: { fingerprint, is_released } });
  const masking = useAction((secret: Schemas["FoundSecret"]) => decide(secret, false));
  if (!data?.total) return null;
  return (
    <Section title={words.title(data.total)} hint={words.hint}>
      <div className="card">
        {data.secrets.map((secret, index) => (
          <Item
            key={page.offset + index}
            title={
              <Link
                to={browseUrl(workspace_id, source_id, { path: secret.path, lines: String(secret.line) })}
              >
                {shownPath(secret.path)}:{secret.line}
              </Link>
            }
            hint={secret.rule}
          >
            {secret.is_released && <span className="badge">{words.released}</span>}
            {secret.is_released ? (
              <Button
                busy={masking.isPending && masking.variables.fingerprint === secret.fingerprint}
                onClick={() => masking.mutate(secret)}
              >
                {words.mask}
              </Button>
            ) : (
              <Button onClick={() => setReleasing(secret)}>{words.release}</Button>
            )}
          </Item>
        ))}
      </div>
      {pager(data.secrets.length, data.total)}
      {releasing && (
        <FormModal
          title={words.releaseTitle}
          description={words.releaseHint}
          submit={words.release}
          danger
          action={() => decide(releasing, true)}
          onClose={() => setReleasing(undefined)}
        />
      )}
    </Section>
  );
}

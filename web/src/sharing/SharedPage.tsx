import { Link2Off } from "lucide-react";
import { useEffect, useMemo } from "react";
import { Navigate, useLocation, useParams } from "react-router";

import { isRefusal } from "../api/client";
import { refresh, UNCACHED, useApi } from "../api/queries";
import { withPlainMarkers } from "../conversation/exporting";
import { WithEvidence } from "../evidence/WithEvidence";
import { t } from "../i18n";
import { date, dotted } from "../lib/format";
import { Markdown } from "../markdown/Markdown";
import { CopyButton } from "../ui/Button";
import { Loaded } from "../ui/Loaded";
import { Empty } from "../ui/Notice";
import { Page, TopBar } from "../ui/Page";

/** Replacing the address takes the link's secret out of the browser's history. */
export function RedeemPage() {
  const share = useApi("redeem_share", { body: { token: useLocation().hash.slice(1) } }, UNCACHED);
  if (isRefusal(share.error)) return <Gone />;
  return <Loaded query={share}>{({ id }) => <Navigate to={`/shared/${id}`} replace />}</Loaded>;
}

export function SharedPage() {
  const { id: share_id = "" } = useParams();
  const origin = useMemo(() => ({ share_id }), [share_id]);
  const share = useApi("get_share", origin, UNCACHED);
  useEffect(() => void refresh("list_shares"), [share_id]);
  if (isRefusal(share.error)) return <Gone />;
  return (
    <WithEvidence key={share_id} origin={origin}>
      <TopBar title={t.sharing.title} />
      <div className="scroller">
        <Loaded query={share}>
          {({ question, text, owner_name, shared_at }) => (
            <article className="column turn">
              <small>{dotted(t.sharing.by(owner_name || t.sharing.someone), date(shared_at))}</small>
              <h2 className="question">{question}</h2>
              <Markdown text={text} />
              <div className="answer-actions">
                <CopyButton text={() => withPlainMarkers(text)} />
              </div>
            </article>
          )}
        </Loaded>
      </div>
    </WithEvidence>
  );
}

function Gone() {
  return (
    <Page title={t.sharing.title}>
      <Empty icon={Link2Off} title={t.sharing.gone}>
        {t.sharing.goneHint}
      </Empty>
    </Page>
  );
}

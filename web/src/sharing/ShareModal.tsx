import { Link2 } from "lucide-react";
import { useState } from "react";

import { api } from "../api/client";
import { UNCACHED, useAction, useApi } from "../api/queries";
import type { Schemas, Turn } from "../api/types";
import { t } from "../i18n";
import { useWorkspace } from "../shell/session";
import { Button } from "../ui/Button";
import { Options, SelectField } from "../ui/Form";
import { Modal, Secret } from "../ui/Modal";
import { toast } from "../ui/Toasts";
import { words } from "./words";

type Audience = Schemas["SentShare"]["audience"];

export function ShareModal({
  turn: { id: turn_id, question },
  onClose,
}: {
  turn: Turn;
  onClose: () => void;
}) {
  const { workspace_id } = useWorkspace();
  const earlier = useApi("list_own_shares", { turn_id }, UNCACHED);
  const [chosen, setChosen] = useState<Audience>();
  const audience = chosen ?? earlier.data?.[0]?.audience ?? "organisation";
  const sharing = useAction(() => api("share_answer", { workspace_id, turn_id, body: { audience } }), {
    refreshes: false,
  });
  const ending = useAction(async () => {
    await api("unshare_answer", { workspace_id, turn_id });
    toast(t.sharing.stopped);
    onClose();
  });
  return (
    <Modal title={t.sharing.share} description={words.explanation} onClose={onClose}>
      <strong className="clip" title={question}>
        {question}
      </strong>
      <SelectField
        label={words.audience}
        value={audience}
        disabled={sharing.isPending || sharing.isSuccess}
        onChange={(event) => setChosen(event.target.value as Audience)}
      >
        <Options labels={words.audiences} />
      </SelectField>
      {sharing.data && <Secret label={t.sharing.link} value={sharing.data.url} />}
      <small>{t.sharing.rotation}</small>
      <div className="form-actions reversed">
        {sharing.data ? (
          <Button look="primary" onClick={onClose}>
            {t.common.done}
          </Button>
        ) : (
          <Button
            look="primary"
            icon={Link2}
            busy={sharing.isPending || earlier.isPending}
            onClick={() => sharing.mutate()}
          >
            {t.sharing.create}
          </Button>
        )}
        {(sharing.isSuccess || Boolean(earlier.data?.length)) && (
          <Button busy={ending.isPending} onClick={() => ending.mutate()}>
            {t.sharing.stop}
          </Button>
        )}
      </div>
    </Modal>
  );
}

import { Link2 } from "lucide-react";

import { api } from "../api/client";
import { useAction } from "../api/queries";
import type { Turn } from "../api/types";
import { t } from "../i18n";
import { useWorkspace } from "../shell/session";
import { Button } from "../ui/Button";
import { Modal, Secret } from "../ui/Modal";
import { toast } from "../ui/Toasts";

export function ShareModal({
  turn: { id: turn_id, question },
  onClose,
}: {
  turn: Turn;
  onClose: () => void;
}) {
  const { workspace_id } = useWorkspace();
  const sharing = useAction(() => api("share_answer", { workspace_id, turn_id }), { refreshes: false });
  const ending = useAction(async () => {
    await api("unshare_answer", { workspace_id, turn_id });
    toast(t.sharing.stopped);
    onClose();
  });
  return (
    <Modal title={t.sharing.share} description={t.sharing.explanation} onClose={onClose}>
      <strong className="clip" title={question}>
        {question}
      </strong>
      {sharing.data && <Secret label={t.sharing.link} value={sharing.data.url} />}
      <small>{t.sharing.rotation}</small>
      <div className="form-actions reversed">
        {sharing.data ? (
          <Button look="primary" onClick={onClose}>
            {t.common.done}
          </Button>
        ) : (
          <Button look="primary" icon={Link2} busy={sharing.isPending} onClick={() => sharing.mutate()}>
            {t.sharing.create}
          </Button>
        )}
        <Button busy={ending.isPending} onClick={() => ending.mutate()}>
          {t.sharing.stop}
        </Button>
      </div>
    </Modal>
  );
}

import { useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { api } from "../api/client";
import type { Schemas } from "../api/types";
import { t } from "../i18n";
import { useWorkspace } from "../shell/session";
import { Form } from "../ui/Form";
import { Loaded } from "../ui/Loaded";
import { Modal } from "../ui/Modal";
import { Notice } from "../ui/Notice";
import { PlaceFields } from "./siteFields";
import { siteWords } from "./siteWords";
import { words } from "./words";

interface Props {
  connectionId: string;
  site: Schemas["SiteStanding"];
  onClose: () => void;
}

/** Changes what a site's connection imports, among what the site shows now. */
export function ChoosePlaces(props: Props) {
  const at = { workspace_id: useWorkspace().workspace_id, connection_id: props.connectionId };
  const query = useQuery({
    queryKey: ["preview_connection_change", at],
    queryFn: () => api("preview_connection_change", { ...at, body: {} }),
    // Each time asks the site.
    staleTime: "static",
    gcTime: 0,
    retry: false,
  });
  return (
    <Modal title={siteWords.choose} onClose={props.onClose}>
      <Loaded query={query}>
        {(preview) => "places" in preview && <Choose {...props} found={preview.places} />}
      </Loaded>
    </Modal>
  );
}

function Choose({ connectionId, site, found, onClose }: Props & { found: Schemas["FoundPlace"][] }) {
  const at = { workspace_id: useWorkspace().workspace_id, connection_id: connectionId };
  const had = found.filter(({ is_chosen }) => is_chosen).map(({ id }) => id);
  const [chosen, setChosen] = useState(site.chosen ? had : null);
  const erases = chosen !== null && (had.length < site.chosen || had.some((id) => !chosen.includes(id)));
  return (
    <Form
      submit={erases ? words.eraseAndSave : t.common.save}
      danger={erases}
      disabled={chosen?.length === 0}
      action={() => api("update_connection", { ...at, body: { places: chosen ?? [] } }).then(onClose)}
      onCancel={onClose}
    >
      <PlaceFields found={found} chosen={chosen} onChange={setChosen} />
      {erases && <Notice tone="warning">{siteWords.erases}</Notice>}
    </Form>
  );
}

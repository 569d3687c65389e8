import { Fragment } from "react";
import { Link, useParams, useSearchParams } from "react-router";

import { useApi } from "../api/queries";
import { browseUrl, type Spot } from "../evidence/place";
import { t } from "../i18n";
import { fileName, shownPath } from "../lib/format";
import { useWorkspace } from "../shell/session";
import { Loaded } from "../ui/Loaded";
import { TopBar } from "../ui/Page";
import { FileView } from "./FileView";
import { FolderView } from "./FolderView";
import { RefPicker } from "./RefPicker";

export default function BrowsePage() {
  const { id: source_id = "" } = useParams();
  const { workspace_id } = useWorkspace();
  const [query] = useSearchParams();
  const source = useApi("get_source", { workspace_id, source_id }, { refetchInterval: 10_000 });
  const [revision, ref, file] = [query.get("revision"), query.get("ref"), query.get("file")];
  const path = file ?? query.get("folder") ?? "";
  // Documents have only their present, so a link's revision holds for its own file alone.
  const kept = source.data?.kind === "git" ? { revision, ref } : {};
  const urlOf = (spot: Spot) => browseUrl(workspace_id, source_id, { ...kept, ...spot });
  const names = [source.data?.name ?? "…", ...path.split("/").filter(Boolean)];
  const at = { workspace_id, source_id, path, revision };

  return (
    <>
      <TopBar
        title={fileName(path) || (source.data?.name ?? t.sources.browse)}
        actions={
          source.data?.kind === "git" &&
          source.data.revision && (
            <RefPicker
              at={at}
              named={ref}
              present={source.data.revision}
              urlOf={(spot) => urlOf({ path, folder: !file, ...spot })}
            />
          )
        }
      >
        <h1 className="grow crumbs">
          {names.slice(0, -1).map((name, depth) => (
            <Fragment key={depth}>
              <Link to={urlOf({ path: names.slice(1, depth + 1).join("/"), folder: true })}>
                {shownPath(name)}
              </Link>
              <span aria-hidden>/</span>
            </Fragment>
          ))}
          <strong>{shownPath(names.at(-1) ?? "")}</strong>
        </h1>
      </TopBar>
      <Loaded query={source}>
        {(loaded) => {
          // Rights are part of the key, so that losing them asks the server again, which then refuses.
          const key = JSON.stringify([at, loaded.rights]);
          return file ? (
            <FileView key={key} at={at} />
          ) : (
            <FolderView key={key} at={at} source={loaded} urlOf={urlOf} />
          );
        }}
      </Loaded>
    </>
  );
}

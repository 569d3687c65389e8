import { useInfiniteQuery } from "@tanstack/react-query";
import { File, FileX, Folder, Trash2 } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";

import { api } from "../api/client";
import { UNCACHED } from "../api/queries";
import type { Source } from "../api/types";
import type { Spot } from "../evidence/place";
import { t } from "../i18n";
import { bytes, shownPath } from "../lib/format";
import { Button, IconButton } from "../ui/Button";
import { Loaded } from "../ui/Loaded";
import { FormModal } from "../ui/Modal";
import type { At } from "./at";

const PAGE = 500;

export function FolderView({ at, source, urlOf }: { at: At; source: Source; urlOf: (spot: Spot) => string }) {
  const [doomed, setDoomed] = useState<string>();
  const listing = useInfiniteQuery({
    queryKey: ["list_folder", at],
    queryFn: ({ pageParam, signal }) => api("list_folder", { ...at, offset: pageParam, limit: PAGE }, signal),
    initialPageParam: 0,
    getNextPageParam: ({ total }, pages) => (pages.length * PAGE < total ? pages.length * PAGE : null),
    select: ({ pages }) =>
      pages
        .flatMap(({ entries }) => entries)
        .sort((a, b) => Number(b.kind === "directory") - Number(a.kind === "directory")),
    ...UNCACHED,
  });
  const canDelete = source.kind === "uploads" && source.rights.includes("edit");
  return (
    <div className="scroller">
      <div className="page">
        <Loaded query={listing}>
          {(entries) => (
            <ul className="card listing">
              {entries.map(({ name, path, kind, size, note }) => (
                <li key={path}>
                  {kind === "directory" || kind === "file" ? (
                    <Link to={urlOf({ path, folder: kind === "directory" })}>
                      {kind === "directory" ? (
                        <Folder className="folder" aria-hidden />
                      ) : (
                        <File aria-hidden />
                      )}
                      <span className="grow clip">{shownPath(name)}</span>
                      {size !== null && <small>{bytes(size)}</small>}
                    </Link>
                  ) : (
                    <div className="muted" title={note ?? undefined}>
                      <FileX aria-hidden />
                      <span className="grow clip">{shownPath(name)}</span>
                      <small>{t.sources.skipped}</small>
                    </div>
                  )}
                  {canDelete && kind !== "directory" && (
                    <IconButton
                      icon={Trash2}
                      label={t.common.removeNamed(shownPath(name))}
                      onClick={() => setDoomed(path)}
                    />
                  )}
                </li>
              ))}
              {entries.length === 0 && <li className="item muted">{t.browse.emptyFolder}</li>}
            </ul>
          )}
        </Loaded>
        {listing.hasNextPage && (
          <Button busy={listing.isFetchingNextPage} onClick={() => void listing.fetchNextPage()}>
            {t.common.showMore}
          </Button>
        )}
      </div>
      {doomed && (
        <FormModal
          title={t.common.deleteNamed(shownPath(doomed))}
          description={t.browse.deleteHint}
          submit={t.common.delete}
          danger
          action={() =>
            api("delete_file", { workspace_id: at.workspace_id, source_id: at.source_id, path: doomed })
          }
          onClose={() => setDoomed(undefined)}
        />
      )}
    </div>
  );
}

import { useInfiniteQuery } from "@tanstack/react-query";
import { Download, FileText } from "lucide-react";
import { useEffect, useMemo } from "react";
import { useSearchParams } from "react-router";

import { api, urlOf } from "../api/client";
import { UNCACHED, useApi } from "../api/queries";
import type { Schemas } from "../api/types";
import { isPdf } from "../code/languages";
import type { Range } from "../code/Lines";
import { Edited, isGitLab, UpstreamLink } from "../evidence/Revision";
import { t } from "../i18n";
import { Button, CopyButton } from "../ui/Button";
import { Loaded } from "../ui/Loaded";
import type { At } from "./at";
import { LongFile } from "./LongFile";

const PAGE_LINES = 10_000;
// Beyond this a file is fetched only on request, or as far as the lines that a link names.
const EAGER_PAGES = 5;

function parseRange(text: string | null): Range | undefined {
  const [, first, last] = /^(\d+)(?:-(\d+))?$/.exec(text ?? "") ?? [];
  return first ? [Number(first), Number(last ?? first)] : undefined;
}

function withLines(url: string, range?: Range) {
  if (!range) return url;
  return `${url}?plain=1#L${range[0]}${range[0] === range[1] ? "" : `-${isGitLab(url) ? "" : "L"}${range[1]}`}`;
}

export function FileView({ at }: { at: At }) {
  const [query, setQuery] = useSearchParams();
  const selected = parseRange(query.get("lines"));
  const file = useInfiniteQuery({
    queryKey: ["read_file", at, "pages"],
    queryFn: ({ pageParam, signal }) => api("read_file", { ...at, ...pageParam, limit: PAGE_LINES }, signal),
    initialPageParam: { start_line: 1, revision: at.revision },
    // Later pages name the first one's revision, so that a sync cannot splice two versions together.
    getNextPageParam: ({ start_line, lines, total_lines, revision }: Schemas["FilePage"]) =>
      start_line + lines.length <= total_lines ? { start_line: start_line + lines.length, revision } : null,
    refetchOnWindowFocus: false,
    structuralSharing: false,
    ...UNCACHED,
  });
  const { data, hasNextPage, isFetching, isError, fetchNextPage } = file;
  const lines = useMemo(() => data?.pages.flatMap((page) => page.lines) ?? [], [data]);
  const wantsMore =
    hasNextPage &&
    !isError &&
    ((data?.pages.length ?? 0) < EAGER_PAGES || lines.length < (selected?.[1] ?? 0));
  useEffect(() => {
    if (wantsMore && !isFetching) void fetchNextPage();
  }, [wantsMore, isFetching, fetchNextPage]);

  const firstSelected = useApi(
    "read_file",
    { ...at, start_line: selected?.[0], limit: 1 },
    { enabled: isPdf(at.path) && selected !== undefined, ...UNCACHED },
  );
  const page = firstSelected.data?.locator?.page ?? 1;

  const setLines = (range: string) =>
    setQuery({ ...Object.fromEntries(query), lines: range }, { replace: true });
  const select = (number: number, extend: boolean) => {
    const from = extend && selected ? selected[0] : number;
    const range = from === number ? `${number}` : `${Math.min(from, number)}-${Math.max(from, number)}`;
    setLines(range);
  };

  return (
    <Loaded query={{ ...file, data: data?.pages[0] }}>
      {({ total_lines, is_converted, may_download, upstream_url, locator }) => {
        const original = urlOf("download_original", at);
        return (
          <>
            <div className="file-bar">
              <small className="grow">
                {t.browse.lines(total_lines)} {is_converted && `· ${t.browse.converted}`}
              </small>
              <Edited at={locator?.edited_at} />
              <input
                key={query.get("lines")}
                className="go-to"
                aria-label={t.browse.goTo}
                placeholder={t.browse.goTo}
                defaultValue={query.get("lines") ?? ""}
                enterKeyHint="go"
                onKeyDown={({ key, currentTarget }) =>
                  key === "Enter" && setLines(currentTarget.value.replace(/\s/g, ""))
                }
              />
              <CopyButton text={() => at.path} label={t.browse.copyPath} />
              {may_download && isPdf(at.path) && (
                <a
                  className="button plain"
                  href={`${original}#page=${page}`}
                  target="_blank"
                  rel="noreferrer"
                >
                  <FileText aria-hidden /> {t.evidence.openPdf(page)}
                </a>
              )}
              {may_download && !isPdf(at.path) && (
                <a
                  className="button icon quiet"
                  href={original}
                  download
                  aria-label={t.evidence.original}
                  title={t.evidence.original}
                >
                  <Download aria-hidden />
                </a>
              )}
              {locator?.title
                ? locator.url && <UpstreamLink url={locator.url} isPage />
                : upstream_url && <UpstreamLink url={withLines(upstream_url, selected)} />}
            </div>
            <div className="scroller file" tabIndex={0} role="region" aria-label={at.path}>
              <LongFile
                path={at.path}
                lines={lines}
                selected={selected}
                onSelect={select}
                isComplete={!wantsMore}
              />
              {hasNextPage && !wantsMore && (
                <div className="earlier">
                  <Button busy={isFetching} onClick={() => void fetchNextPage()}>
                    {t.common.showMore}
                  </Button>
                </div>
              )}
            </div>
          </>
        );
      }}
    </Loaded>
  );
}

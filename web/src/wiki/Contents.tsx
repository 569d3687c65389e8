import "./contents.css";

import { useEffect, useState } from "react";
import { Link } from "react-router";

import { UNCACHED, useApi } from "../api/queries";
import type { Schemas } from "../api/types";
import { useWorkspace } from "../shell/session";
import { wikiUrl } from "./links";
import { tw } from "./tourWords";
import { w } from "./words";

type Page = Schemas["WikiPageText"];

const GROUPS = ["tour", "guides", "topics", "files"] as const;
const headingsOnScreen = () => [...document.querySelectorAll(".wiki-body .markdown > h2")];

/** The tree of the page's source, with the page's own sections under it. */
export function Contents({ page }: { page: Page }) {
  const { workspace_id } = useWorkspace();
  const { data } = useApi("get_wiki_contents", { workspace_id, page_id: page.id }, UNCACHED);
  return (
    <nav className="wiki-contents" aria-label={tw.contents}>
      {GROUPS.filter((group) => data?.[group].length).map((group) => (
        <div key={group}>
          {group !== "tour" && <small>{tw.groups[group]}</small>}
          <ul>
            {data?.[group].map(({ id, kind, title, depth, is_outdated }) => (
              <li key={id} style={{ marginInlineStart: 12 * depth }}>
                <Link to={wikiUrl(workspace_id, id)} aria-current={id === page.id ? "page" : undefined}>
                  {kind === "tour" ? w.kinds.tour : title}{" "}
                  {is_outdated && <span className="badge bad">{tw.outdated}</span>}
                </Link>
                {id === page.id && <Sections text={page.text} />}
              </li>
            ))}
          </ul>
        </div>
      ))}
    </nav>
  );
}

/** The headings are taken from the screen, so they are as the reader sees them. */
function Sections({ text }: { text: string }) {
  const [headings, setHeadings] = useState<string[]>([]);
  useEffect(() => {
    const frame = requestAnimationFrame(() =>
      setHeadings(headingsOnScreen().map((each) => each.textContent)),
    );
    return () => cancelAnimationFrame(frame);
  }, [text]);
  if (headings.length < 2) return null;
  return (
    <ul>
      {headings.map((heading, position) => (
        <li key={position}>
          <button type="button" onClick={() => headingsOnScreen()[position]?.scrollIntoView()}>
            {heading}
          </button>
        </li>
      ))}
    </ul>
  );
}

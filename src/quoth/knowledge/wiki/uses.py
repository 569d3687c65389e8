"""Where the sources use a name of the lexicon.

This is looked up when a page is read, so that the page does not go stale with every file that uses its name.
"""

import re
import time
from dataclasses import dataclass

from quoth.base.evidence import version_of
from quoth.knowledge.retrieval.trees import Trees
from quoth.knowledge.wiki import reading
from quoth.knowledge.wiki.pages import LEXICON, Dependency, PageHead
from quoth.knowledge.wiki.reading import WikiCitation
from quoth.knowledge.wiki.views import View
from quoth.lib.index.results import Match
from quoth.lib.index.searcher import Searcher
from quoth.platform.store.database import Database

MAX_USES = 12
SECONDS = 1.0


@dataclass(frozen=True)
class Uses:
    database: Database
    trees: Trees
    searcher: Searcher

    def of(self, view: View, head: PageHead) -> list[WikiCitation]:
        """A few places, spread evenly over the files. A page outside the lexicon has none."""
        by_file = self._matches(view, head) if head.kind in LEXICON else {}
        found: list[WikiCitation] = []
        for (source_id, path), matches in list(by_file.items())[:MAX_USES]:
            contents = view.contents[source_id]
            entry = contents.manifest.entries[path]
            version = version_of(contents.source_files.text(entry))
            # A document's readers know a place by its page, so each page is named once.
            places: dict[object, WikiCitation] = {}
            for match in matches:
                lines = Dependency(
                    source_id, path, str(entry.key), entry.blob, version, match.start_line, match.end_line
                )
                use = reading.citation(view, len(found) + len(places) + 1, lines)
                places.setdefault(str(use.locator or "") or use.start_line, use)
                if len(places) >= MAX_USES // len(by_file):
                    break
            found += places.values()
        return found

    def _matches(self, view: View, head: PageHead) -> dict[tuple[str, str], list[Match]]:
        """By source id and path: the lines that hold the page's name, except those that it was made from."""
        source_ids = dict.fromkeys(lines.source_id for lines in head.dependencies)
        with self.database.read() as db:
            trees = self.trees.current(db, [view.sources[source_id] for source_id in source_ids])
        name = head.title.partition(" (")[0]
        deadline = time.monotonic() + SECONDS
        # Not through the finder, which fails when time runs out. Here, what was found by then will do.
        results = self.searcher.exact(
            [tree.target for tree in trees],
            _as_whole_word(name),
            regex=True,
            ignore_case=name.islower() or (" " in name and head.kind == "term"),
            limit=20 * MAX_USES,
            should_stop=lambda: time.monotonic() > deadline,
        )
        defined = {
            (lines.source_id, lines.path): lines for lines in head.dependencies if not lines.is_only_seen
        }
        by_file: dict[tuple[str, str], list[Match]] = {}
        for match in results.matches:
            file = trees[match.target].source_id, match.path
            own = defined.get(file)
            if not (own and own.start_line <= match.start_line <= own.end_line):
                by_file.setdefault(file, []).append(match)
        return by_file


def _as_whole_word(name: str) -> str:
    """A pattern for RE2, whose word boundaries know only ASCII."""
    before, after = (r"\b" if re.match(r"\w", end, re.ASCII) else "" for end in (name[0], name[-1]))
    return before + re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", name) + after

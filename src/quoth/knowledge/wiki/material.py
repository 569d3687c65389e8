"""A source as one compile sees it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from quoth.base.lines import split_lines
from quoth.knowledge.sources.manifest import WITHHELD
from quoth.knowledge.sources.storage import Contents
from quoth.knowledge.wiki import markup
from quoth.knowledge.wiki.facts import Facts
from quoth.knowledge.wiki.pages import Dependency, page_id, passage_id
from quoth.knowledge.wiki.usage import Usage
from quoth.lib.index.imports import PACKAGE_NAMES
from quoth.lib.index.roles import Role, role_of

# Files past this many have passage pages only. Source code and documents come before tests and the like.
MAX_FILES = 10_000


class SourceChunk(NamedTuple):
    lines: Dependency
    size: int
    # A hash of its text, by which it is known again in another version of the file.
    content: str


@dataclass
class Material:
    source_id: str
    name: str
    contents: Contents
    facts: dict[str, Facts] = field(default_factory=dict)

    @cached_property
    def paths(self) -> list[str]:
        paths = sorted(self.contents.files)
        if len(paths) > MAX_FILES:
            paths = sorted(sorted(paths, key=_importance)[:MAX_FILES])
        return paths

    @cached_property
    def usage(self) -> Usage:
        """Ask for it only once all the facts are there."""
        manifests = [path for path in self.paths if path.rpartition("/")[2] in PACKAGE_NAMES]
        return Usage(self.facts, self.contents.texts(manifests))

    def lines(self, path: str, start_line: int = 1, end_line: int = 1) -> Dependency:
        entry = self.contents.manifest.entries[path]
        version = self.facts[path].version
        return Dependency(self.source_id, path, str(entry.key), entry.blob, version, start_line, end_line)

    def seen(self, path: str) -> Dependency:
        """Any file of the source, as one that a model has only seen."""
        entry, facts = self.contents.manifest.entries[path], self.facts.get(path)
        file = Dependency(
            self.source_id, path, str(entry.key), entry.blob, facts.version if facts else "", 1, 1
        )
        return file.only_seen()

    def withholds(self, files: Iterable[Dependency]) -> bool:
        """Whether one of these files now holds a secret, which hides whatever was made from it."""
        entries = self.contents.manifest.entries
        return any(each.path in entries and entries[each.path].skipped in WITHHELD for each in files)

    def chunks(self, paths: Iterable[str] | None = None) -> Iterator[SourceChunk]:
        for path in self.paths if paths is None else paths:
            for start_line, end_line, size, content in self.facts[path].chunks:
                yield SourceChunk(self.lines(path, start_line, end_line), size, content)

    def texts(self, places: Sequence[Dependency]) -> list[tuple[str, str]]:
        """The path and the text of each."""
        files = {path: split_lines(text) for path, text in self.contents.texts({p.path for p in places})}
        return [(p.path, "\n".join(files[p.path][p.start_line - 1 : p.end_line])) for p in places]

    def link(self, path: str, label: str | None = None) -> str:
        """To the file's page or, if it has none, to the start of its text."""
        shown = markup.plain(label or path)
        if self.has_page(path):
            return markup.link(shown, page_id(self.source_id, "file", path))
        return markup.link(shown, passage_id(self.source_id, path, 1)) if self.facts[path].lines else shown

    def has_page(self, path: str) -> bool:
        """Whether there is more to say of a file than which lines it has."""
        facts = self.facts[path]
        says = facts.lead or facts.entries or self.usage.imports[path] or self.usage.users[path]
        return bool(says) and facts.role != Role.GENERATED


def _importance(path: str) -> tuple[int, int]:
    return max(role_of(path), 2), path.count("/")

"""Which files can refer to some definitions at all. The others are not read."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from quoth.lib.index.grammars import GRAMMARS
from quoth.lib.index.results import Definition, File
from quoth.lib.index.roles import suffix
from quoth.lib.index.symbols import Symbols

# With more definitions than this, their files are not read to see whether all are private.
MAX_EXAMINED = 20

_SAME_FAMILY = {"cpp": "c", "kotlin": "java"}


class Reach:
    def __init__(self, symbols: Symbols, definitions: Sequence[Definition]) -> None:
        self._symbols, self._definitions = symbols, definitions
        self.homes = dict.fromkeys(each.file for each in definitions)

    def files(self, name: str) -> Iterator[File]:
        """Those that may spell the name. Where there are few definitions, their own files come first."""
        first = self.homes if len(self.homes) <= MAX_EXAMINED else {}
        yield from first
        families = {_family(file.path) for file in self.homes}
        # A name from a schema, or from nowhere, may be used in any language.
        is_any = not families or None in families
        for file in self._symbols.mentioning(name):
            is_near = self._folders is None or (file.target, posixpath.dirname(file.path)) in self._folders
            if is_near and file not in first and (is_any or _family(file.path) in families):
                yield file

    @cached_property
    def _folders(self) -> set[tuple[int, str]] | None:
        """Their folders, if all are private to files of C. Such a file may be included in one beside it."""
        if not 0 < len(self._definitions) <= MAX_EXAMINED or not all(
            map(self._is_private, self._definitions)
        ):
            return None
        return {(file.target, posixpath.dirname(file.path)) for file in self.homes}

    def _is_private(self, definition: Definition) -> bool:
        block = definition.block
        if not definition.path.endswith(".c") or block.kind == "struct":
            # Other files may point to a struct without seeing inside it.
            return False
        head = " ".join(self._symbols.lines(definition.file)[block.start_line - 1 : block.name_line])
        return block.kind not in ("function", "variable") or re.match(r"\s*static\b", head) is not None


def _family(path: str) -> str | None:
    grammar = GRAMMARS.get(suffix(path))
    return _SAME_FAMILY.get(grammar.language, grammar.language) if grammar else None

"""Which of a source's files use which: by their imports, and by name where the files of a package need no import."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from posixpath import basename, dirname
from typing import Protocol

from quoth.knowledge.wiki.code import OutlineEntry
from quoth.lib.index.imports import Resolver
from quoth.lib.index.roles import Role, suffix

MAX_MENTIONS = 400
# In these, a file sees the definitions of the others in its folder.
PACKAGE_SUFFIXES = frozenset({"go", "java", "kt", "scala", "cs", "php", "swift"})

_NOT_CODE = re.compile(r"""//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`""", re.S)
# A call or what is written like a type, with the word before its dot. Not a label, and not a member of a longer chain.
_MENTION = re.compile(r"(?<![\w$.>\\])(?:(\w+)\.)?([A-Z]\w{2,80}\b(?!:[^:])|\w{3,80}(?=\())")
_GO_RECEIVER = re.compile(r"^func \((\w+) ", re.MULTILINE)


class _Facts(Protocol):
    @property
    def role(self) -> Role: ...
    @property
    def entries(self) -> list[OutlineEntry]: ...
    @property
    def imports(self) -> list[tuple[str, int, bool]]: ...
    @property
    def mentions(self) -> list[tuple[str, int]]: ...


def mentions_in(lines: Sequence[str], defined: Collection[str]) -> list[tuple[str, int]]:
    """The names that code uses and does not define, with the first line of each.

    One of another package is given as `package.Name`, and a method of the code's own type as `.Name`.
    """
    code = _NOT_CODE.sub(lambda found: "\n" * found[0].count("\n"), "\n".join(line[:300] for line in lines))
    receivers = set(_GO_RECEIVER.findall(code))
    found: dict[str, int] = {}
    for number, line in enumerate(code.split("\n"), 1):
        for owner, name in _MENTION.findall(line):
            if owner[:1].isupper():
                owner, name = "", owner
            if name not in defined:
                found.setdefault(f".{name}" if owner in receivers else f"{owner}.{name}".lstrip("."), number)
    return list(found.items())[:MAX_MENTIONS]


class Usage:
    def __init__(self, facts: Mapping[str, _Facts], manifests: Iterable[tuple[str, str]]) -> None:
        """`manifests` are the paths and texts of the files that name the source's packages."""
        self._facts = facts
        self.resolver = Resolver(facts.keys(), manifests)
        # For each file: those that it imports, with the line that does.
        self.imports: dict[str, dict[str, int]] = {path: {} for path in sorted(facts)}
        # The imports that are only for type checks, or inside a function.
        self.deferred: set[tuple[str, str]] = set()
        for path, imported in self.imports.items():
            for name, line, is_deferred in facts[path].imports:
                if (target := self.resolver.resolve(path, name)) and target not in imported:
                    imported[target] = line
                    if is_deferred:
                        self.deferred.add((path, target))
        # For each file: those that use it, with the first line that does.
        self.users: dict[str, dict[str, int]] = {path: {} for path in facts}
        homes = self._homes()
        for path in self.imports:
            # What Go imports is a whole folder, so only the names tell which of its files are used.
            imported = {} if suffix(path) == "go" else self.imports[path]
            for target, line in (self._named_by(path, homes) | imported).items():
                self.users[target][path] = line

    def _homes(self) -> dict[tuple[str, str], list[str]]:
        """By folder and name: the files that define it for their package. A method's name starts with a dot."""
        homes: dict[tuple[str, str], list[str]] = {}
        for path, facts in self._facts.items():
            if suffix(path) in PACKAGE_SUFFIXES and facts.role != Role.TEST:
                for entry in facts.entries:
                    if not entry.depth:
                        name = f".{entry.name}" if entry.kind == "method" else entry.name
                        homes.setdefault((dirname(path), name), []).append(path)
        return homes

    def _named_by(self, path: str, homes: Mapping[tuple[str, str], list[str]]) -> dict[str, int]:
        """The files whose definitions this one names. A name that several define is passed over."""
        imported = ((name, self.resolver.resolve(path, name)) for name, *_ in self._facts[path].imports)
        packages = (
            {basename(name): dirname(target) for name, target in imported if target}
            if self._facts[path].mentions
            else {}
        )
        found: dict[str, int] = {}
        for mention, line in self._facts[path].mentions:
            package, _, name = mention.rpartition(".")
            folder = packages.get(package) if package else dirname(path)
            match homes.get((folder, name if package else mention), []) if folder is not None else []:
                case [home] if home != path:
                    found.setdefault(home, line)
        return found

"""What an overview tells a newcomer: what to read, where programs start, how to build and test, and what calls what."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from math import sqrt
from posixpath import basename, dirname

from quoth.base.sequences import distinct
from quoth.knowledge.wiki.call_paths import Step, main_paths
from quoth.knowledge.wiki.importance import is_readme
from quoth.knowledge.wiki.markup import code, first_sentence, prose, table
from quoth.knowledge.wiki.material import Material
from quoth.knowledge.wiki.pages import PageDraft
from quoth.knowledge.wiki.running import Start
from quoth.lib.index.roles import Role, role_of

MAX_MODULES = 8
MAX_WEIGHED_LINES = 1500
MAX_DOCUMENTS = 12
MAX_DOCUMENTS_BESIDE_CODE = 4
MAX_ENTRY_POINTS = 8
MAX_COMMANDS = 10
# Calls are followed through this much of the weightiest code, which is parsed again by every compile.
CALLS_FILES = 40
CALLS_BYTES = 600_000

_STARTS = {"command": 0, "container": 1, "main": 2, "script": 3}
_FACES = ("__init__.py", "lib.rs", "index.ts", "index.js", "index.mjs", "index.tsx", "mod.ts")
# By convention: what a build has put out, and modules that serve the others.
_BUILT = re.compile(r"^(?:dist|build|out)/")
_HELPS = re.compile(r"(?:^|/)_?(?:utils?|helpers?|compat|types|typing|exceptions|errors)[/.]")
_IS_INTERNAL = re.compile(r"(?:^|/)(?:internal|_\w+)/")
HELPER_SHARE = 0.4
_OF_DESIGN = ("architecture", "design", "overview")


class FirstSteps:
    def __init__(self, material: Material, page: PageDraft, about: Callable[[str], str]) -> None:
        """`about` describes a file in a line of this page."""
        self._material, self._page, self._about = material, page, about
        self._facts, self._usage = material.facts, material.usage
        own = [
            path
            for path in material.paths
            if self._facts[path].role == Role.SOURCE and not _BUILT.match(path)
        ]
        self._modules = sorted(filter(self._weight, own), key=self._weight, reverse=True)
        starts = [
            (path, start) for path in own for start in self._facts[path].starts if not path.startswith(".")
        ]
        starts.sort(key=lambda each: (_STARTS[each[1].kind], each[0].count("/")))
        # A module that can also be run is seldom the way in, where there is any other.
        self._face = self._public_face(own)
        has_other = self._face or any(start.kind != "script" for _, start in starts)
        self._starts = [each for each in starts if not (has_other and each[1].kind == "script")][
            :MAX_ENTRY_POINTS
        ]

    def write(self) -> None:
        self._page.section("Reading order", self._reading_order())
        self._page.section("Entry points", self._entry_points())
        self._page.section("Build and test", self._commands())
        if paths := self._call_paths():
            self._page.section(
                "Main call paths", "Under each function are the main ones that it calls.", *paths
            )

    def _weight(self, path: str) -> float:
        """How much a module explains, and how much of the rest it ties together."""
        # A list of constants is long, and explains little.
        entries = [each for each in self._facts[path].entries if each.kind not in ("macro", "variable")]
        users = sum(self._facts[user].role == Role.SOURCE for user in self._usage.users[path])
        ties = 1 + users + 2 * len(self._usage.imports[path])
        size = min(self._facts[path].lines, MAX_WEIGHED_LINES) if entries else 0
        return sqrt(size * ties) * (HELPER_SHARE if _HELPS.search(path) else 1)

    def _reading_order(self) -> str:
        """The README, the documents that introduce the source, and then its weightiest modules."""
        readme = [path for path in self._material.paths if "/" not in path and is_readme(path)][:1]
        documents = self._documents(readme)[: MAX_DOCUMENTS_BESIDE_CODE if self._modules else MAX_DOCUMENTS]
        # A library's first file is worth reading first if it says what the library is.
        face = [self._face] if self._face and self._facts[self._face].lead else []
        items = []
        for number, path in enumerate(
            [*readme, *documents, *distinct([*face, *self._modules])[:MAX_MODULES]], 1
        ):
            self._page.depend_on(self._material.lines(path))
            # The README's lead opens the page already.
            about = "" if path in readme else self._about(path)
            items.append(
                " \N{EM DASH} ".join(filter(None, [f"{number}. {self._material.link(path)}", about]))
            )
        return "\n".join(items) if len(items) > 1 else ""

    def _documents(self, readme: Sequence[str]) -> list[str]:
        """In the order that the README and the manual's index give, with those on the design early. Then the longest."""
        facts = self._facts
        documents = [
            path
            for path in self._material.paths
            if facts[path].role in (Role.DOCUMENT, Role.PROSE) and facts[path].lead
            if path not in readme and not path.startswith(".")
            if role_of(f"{dirname(path)}/code.c") != Role.TEST
        ]
        by_stem = {posixpath.splitext(path)[0]: path for path in documents}
        indexes = [
            path
            for path in documents
            if facts[path].pointers and path.count("/") <= 2 and not is_readme(path)
        ]
        pointed = (
            # One that starts with a slash is from the top of the source.
            posixpath.normpath(posixpath.join("/", dirname(index), pointer)).lstrip("/")
            for index in (
                *readme,
                *sorted(indexes, key=lambda path: (path.count("/"), -len(facts[path].pointers)))[:1],
            )
            for pointer in facts[index].pointers
        )
        listed = list(filter(None, (by_stem.get(posixpath.splitext(path)[0]) for path in pointed)))
        designs = [
            path
            for stem, path in by_stem.items()
            if basename(stem).lower() in _OF_DESIGN and stem.count("/") < 2
        ]
        longest = sorted(documents, key=lambda path: -len(facts[path].chunks))
        # Beside code, a file at the top in capitals is about the project's upkeep, such as its code of conduct.
        upkeep = {path for stem, path in by_stem.items() if self._modules and stem.isupper()} - set(designs)
        # And a folder's own README is read with its code.
        upkeep |= {path for path in documents if self._modules and is_readme(path)} - set(listed)
        listed, longest = ([path for path in some if path not in upkeep] for some in (listed, longest))
        return distinct([*listed[: MAX_DOCUMENTS_BESIDE_CODE - 1], *designs, *listed, *longest])

    def _public_face(self, own: Sequence[str]) -> str | None:
        """The file that importing the library leads to."""
        faces = [path for path in own if basename(path) in _FACES and self._usage.imports[path]]
        faces += (path for path in own if path.endswith(".go") and self._is_package_doc(path))
        if not (faces and self._modules):
            return None
        # It stands above the weightiest module, and not merely above some part.
        above = [path for path in faces if self._modules[0].startswith(f"{dirname(path)}/".lstrip("/"))]
        shallowest = min(path.count("/") for path in self._modules)
        face = min(above, key=lambda path: path.count("/"), default=None)
        is_top = face and (face.count("/") <= shallowest or dirname(dirname(face)) in ("", "src", "lib"))
        return face if is_top and not _IS_INTERNAL.search(str(face)) else None

    def _is_package_doc(self, path: str) -> bool:
        lead = self._facts[path].lead
        return (
            lead is not None and lead.text.startswith("Package ") and not lead.text.startswith("Package main")
        )

    def _entry_points(self) -> str:
        material, page = self._material, self._page
        items = []
        commands = {self._target_of(path, start) for path, start in self._starts if start.kind == "command"}
        for path, start in self._starts:
            cited = page.cite(material.lines(path, start.line, start.line))
            if start.kind == "command":
                target = self._target_of(path, start)
                if target:
                    page.depend_on(material.lines(target))
                where = f" ({material.link(target)})" if target else ""
                items.append(
                    f"- Command: {code(start.name)} \N{RIGHTWARDS ARROW} {code(start.target)}{where} {cited}"
                )
            elif start.kind == "container":
                items.append(f"- Service: {code(start.target)} ({material.link(path)}) {cited}")
            elif path not in commands:
                items.append(f"- Program: {material.link(path)} {cited}")
        if self._face:
            lead = self._facts[self._face].lead
            line = min(self._usage.imports[self._face].values(), default=lead.start_line if lead else 1)
            items.append(
                f"- Library: {material.link(self._face)} {page.cite(material.lines(self._face, line, line))}"
            )
        return "\n".join(items)

    def _target_of(self, manifest: str, start: Start) -> str | None:
        module, is_python, _ = start.target.partition(":")
        if is_python:
            return self._usage.resolver.module(posixpath.join(dirname(manifest), "setup.py"), module)
        path = posixpath.normpath(posixpath.join(dirname(manifest), start.target))
        return path if path in self._facts else None

    def _commands(self) -> str:
        """Those of the project as a whole. Where it has none, those of its shallowest parts."""
        found = [
            (_depth_of(path), command, path)
            for path in self._material.paths
            if self._facts[path].role <= Role.PROSE
            for command in self._facts[path].commands
        ]
        least = min((depth for depth, _, _ in found), default=0)
        rows: dict[tuple[str, str], tuple[str, str]] = {}
        for depth, command, path in sorted(found, key=lambda each: (each[1].rank, each[2], each[1].line)):
            key = dirname(path) if depth else "", command.text.replace("npm run test", "npm test")
            if depth == least and key not in rows and len(rows) < MAX_COMMANDS:
                cited = self._page.cite(self._material.lines(path, command.line, command.line))
                rows[key] = code(command.text), f"{self._material.link(path)} {cited}"
        return table(("Command", "From"), rows.values()) if rows else ""

    def _call_paths(self) -> list[str]:
        # Imported here, so that a command which compiles nothing does not wait for the parser to load.
        from quoth.lib.index.code.calls import calls_among

        entries = list(self._entries())
        # What a program's first file leads to is read too, though it may not be among the weightiest.
        near = [path for path, _ in entries[:1]]
        near += [each for path in near for each in self._modules if path in self._usage.users[each]][:5]
        paths, room = [], CALLS_BYTES
        for path in distinct([*near, *self._modules])[:CALLS_FILES]:
            if (size := self._material.contents.manifest.entries[path].size) <= room:
                paths.append(path)
                room -= size
        calls = calls_among(self._material.contents, paths)
        starts = {each for each in calls if (each.path, each.block.name) in entries}
        return [block for path in main_paths(calls, starts) for block in self._call_path(path)]

    def _entries(self) -> Iterator[tuple[str, str]]:
        """The path and name of each function in which a program starts."""
        for path, start in self._starts:
            if start.kind == "main" and start.name:
                yield path, start.name
            elif start.kind == "command" and (target := self._target_of(path, start)):
                name = start.target.rpartition(":")[2]
                # The module that a command names may only pass the function on.
                homes = (target, *self._usage.imports[target])
                yield (
                    next((p for p in homes if any(e.name == name for e in self._facts[p].entries)), target),
                    name,
                )

    def _call_path(self, steps: Sequence[Step]) -> tuple[str, str]:
        """A heading and a nested list. Each step cites the line that calls it, and what it says of itself."""
        material, items = self._material, []
        for function, depth, caller, line in steps:
            block = function.block
            cited = self._page.cite(material.lines((caller or function).path, line, line))
            self._page.depend_on(material.lines(function.path, block.name_line, block.name_line))
            is_elsewhere = caller is None or caller.path != function.path
            where = f" ({material.link(function.path, None if caller is None else _short(function.path))})"
            entries = self._facts[function.path].entries
            own = (each for each in entries if each.name == block.name and each.summary)
            entry = next((each for each in own if each.start_line <= block.name_line <= each.end_line), None)
            said = ""
            if entry:
                lines = material.lines(function.path, entry.start_line, entry.end_line)
                said = f": {prose(first_sentence(entry.summary, 140))} {self._page.cite(lines)}"
            items.append(
                f"{'  ' * depth}- {code(function.qualified_name)}{where * is_elsewhere} {cited}{said}"
            )
        return f"### {code(steps[0].function.qualified_name)}", "\n".join(items)


def _short(path: str) -> str:
    """A file's name, with its folder if the name only stands for that."""
    return "/".join(path.split("/")[-2 if basename(path) in (*_FACES, "mod.rs") else -1 :])


def _depth_of(path: str) -> int:
    """0 for a file that speaks for the whole project, wherever convention puts it."""
    is_for_all = path.startswith(".github/") or (
        dirname(path) in ("docs", "doc") and "." in basename(path) and not is_readme(path)
    )
    return 0 if is_for_all else path.count("/")

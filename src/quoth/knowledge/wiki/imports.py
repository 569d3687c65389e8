"""Which files of a source a file imports. An import that could mean several files is left out."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence

MAX_IMPORTS = 100

_PYTHON = re.compile(r"\s*(?:from ([\w.]+) import \(?([\w, ]*)|import ([\w.]+))")
_BY_SUFFIXES = {
    "js jsx mjs cjs ts mts cts tsx vue svelte": r"""(?:\bfrom |^import |\b(?:import|require)\()["'](\.[^"']*)["']""",
    "c h cc cpp cxx hh hpp hxx cu cuh ipp": r"""^\s*# *include *["<]([^">]+)""",
    "java kt kts scala": r"^import (?:static )?([\w.]+)",
    "go": r"""^(?:import |\t)(?:[\w.]+ )?"([\w.-]+/[\w./-]+)"$""",
    "rs": r"^\s*(?:pub(?:\(\w+\))? )?(?:use ((?:crate|super)(?:::\w+)+)|mod (\w+);)",
    "rb rake": r"""^\s*require(?:_relative)? ["']([^"']+)""",
    "php": r"^use ([\w\\]+)",
}
_PATTERNS = {suffix: re.compile(p) for suffixes, p in _BY_SUFFIXES.items() for suffix in suffixes.split()}
_STANDS_FOR_ITS_FOLDER = ("__init__", "index", "mod")


def find_imports(lines: Sequence[str], suffix: str) -> list[tuple[str, int, bool]]:
    """Each name as it is written, its first line, and whether it is only for type checks or inside a function."""
    found: dict[str, tuple[str, int, bool]] = {}
    if suffix in ("py", "pyi") or suffix in _PATTERNS:
        for number, line in enumerate(lines, 1):
            for name in _names(line[:300].rstrip(), suffix):
                found.setdefault(name, (name, number, suffix == "py" and line[0].isspace()))
    return list(found.values())[:MAX_IMPORTS]


def _names(line: str, suffix: str) -> Iterator[str]:
    if suffix in _PATTERNS:
        if match := _PATTERNS[suffix].search(line):
            yield match[match.lastindex or 1]
    elif "import " in line and (match := _PYTHON.match(line)):
        if match[3]:
            yield match[3]
        else:
            parent = match[1] if match[1].endswith(".") else f"{match[1]}."
            yield from [parent + n.split()[0] for n in match[2].split(",") if n.strip()] or [match[1]]


class Resolver:
    def __init__(self, paths: Collection[str]) -> None:
        self._paths = paths
        # By language: each file under its path without the suffix, and under each ending of that.
        self._whole: dict[tuple[object, str], str] = {}
        self._endings: dict[tuple[object, str], list[str]] = {}
        for path in sorted(paths):
            stem, _, suffix = path.rpartition(".")
            if (language := _language(suffix)) is None:
                continue
            folder, _, name = stem.rpartition("/")
            is_header = language is _PATTERNS["c"]
            stem = path if is_header else folder if name in _STANDS_FOR_ITS_FOLDER or suffix == "go" else stem
            if (language, stem) not in self._whole or path.endswith(f"/{folder.rpartition('/')[2]}.go"):
                self._whole[language, stem] = path
        for (language, stem), path in self._whole.items():
            parts = stem.split("/")
            for start in range(len(parts)):
                # Inside a Python package, `import json` does not mean the package's own json.py.
                if language != "py" or "/".join([*parts[:start], "__init__.py"]) not in paths or not start:
                    self._endings.setdefault((language, "/".join(parts[start:])), []).append(path)

    def resolve(self, path: str, name: str) -> str | None:
        stem, _, suffix = path.rpartition(".")
        language, folder = _language(suffix), posixpath.dirname(path)

        def beside(relative: str, base: str = folder) -> str | None:
            return self._whole.get(
                (language, posixpath.normpath(posixpath.join(base, relative)).removeprefix("."))
            )

        def anywhere(ending: str) -> str | None:
            found = self._endings.get((language, ending), [])
            return found[0] if len(found) == 1 else None

        found: Iterator[str | None]
        if language == "py":
            dots = len(name) - len(name.lstrip("."))
            parts = name[dots:].split(".")
            tries = ["/".join(parts), "/".join(parts[:-1])]
            found = (beside("../" * (dots - 1) + each) if dots else anywhere(each) for each in tries)
        elif suffix == "rs":
            first, *parts = name.split("::")
            base = folder if first == "super" else path[: path.rfind("src/") + 3]
            tries = ["/".join(parts[:end]) for end in range(len(parts), 0, -1)]
            found = (
                (beside(each, base) for each in tries) if parts else iter([beside(name, stem), beside(name)])
            )
        elif suffix == "go":
            parts = name.split("/")
            found = (self._whole.get((language, "/".join(parts[n:]))) for n in range(1, len(parts)))
        elif suffix in ("java", "kt", "kts", "scala", "php"):
            parts = re.split(r"[.\\]", name)
            found = (anywhere("/".join(each)) for each in (parts, parts[:-1], parts[1:]) if len(each) > 1)
        else:
            found = iter([beside(name), beside(name.rpartition(".")[0] or name), anywhere(name)])
        target = next(filter(None, found), None)
        return target if target != path else None


def _language(suffix: str) -> object:
    return "py" if suffix in ("py", "pyi") else _PATTERNS.get(suffix)

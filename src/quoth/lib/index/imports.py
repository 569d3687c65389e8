"""Which files of a source a file imports. An import that could mean several files is left out."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Sequence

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
PACKAGE_NAMES = {"go.mod": r"^module\s+(\S+)", "package.json": r'"name": *"([^"]+)'}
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
    def __init__(self, paths: Collection[str], manifests: Iterable[tuple[str, str]] = ()) -> None:
        """`manifests` are the paths and texts of its files that are named as in `PACKAGE_NAMES`."""
        # The folder of each package, by its manifest's name and its own.
        self._packages: dict[str, dict[str, str]] = {name: {} for name in PACKAGE_NAMES}
        for path, text in manifests:
            folder, _, name = path.rpartition("/")
            if package := re.search(PACKAGE_NAMES[name], text, re.MULTILINE):
                self._packages[name].setdefault(package[1], folder)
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
        """The other file that an import leads to. Its last parts may name something inside that file."""
        suffix = path.rpartition(".")[2]
        tries = [name]
        if suffix == "rs":
            parts = name.split("::")
            tries += ["::".join(parts[:end]) for end in range(len(parts) - 1, 1, -1)]
        elif suffix in ("py", "pyi", "java", "kt", "kts", "scala"):
            outer = name.rstrip(".").rpartition(".")[0]
            tries.append(outer if outer.strip(".") else name[: len(name) - len(name.lstrip("."))])
        target = next(filter(None, (self.module(path, each) for each in tries if each)), None)
        return target if target != path else None

    def module(self, path: str, name: str, *, is_own: bool = True) -> str | None:
        """The file that the whole name means to the file at `path`, which is of another source unless `is_own`."""
        stem, _, suffix = path.rpartition(".")
        language, folder = _language(suffix), posixpath.dirname(path)

        def beside(relative: str, base: str = folder) -> str | None:
            joined = posixpath.normpath(posixpath.join(base, relative))
            return self._whole.get((language, "" if joined == "." else joined)) if is_own else None

        def anywhere(ending: str) -> str | None:
            found = self._endings.get((language, ending), [])
            return found[0] if len(found) == 1 else None

        def in_package(manifest: str, inner_folder: str) -> str | None:
            parts = name.split("/")
            for end in range(len(parts), 0, -1):
                if (root := self._packages[manifest].get("/".join(parts[:end]))) is not None:
                    return self._whole.get(
                        (language, "/".join(filter(None, (root, inner_folder, *parts[end:]))))
                    )
            return None

        if language == "py":
            dots = len(name) - len(name.lstrip("."))
            inner = name[dots:].replace(".", "/")
            if dots:
                return beside("../" * (dots - 1) + inner)
            # A script finds its neighbours first.
            is_script = (language, folder) not in self._whole
            return (beside(inner) if is_script else None) or anywhere(inner) or beside(inner, "")
        if suffix == "rs":
            first, *parts = name.split("::")
            own = folder if stem.endswith(("/mod", "/lib", "/main")) else stem
            if first == "crate":
                root = path[: path.rfind("src/") + 3] if "src/" in path else ""
                return beside("/".join(parts) or "lib", root)
            steps = [".." if part == "super" else part for part in (first, *parts) if part != "self"]
            return beside("/".join(steps), own) or (None if parts else beside(name))
        if suffix == "go":
            parts = name.split("/")
            if self._packages["go.mod"]:
                return in_package("go.mod", "")
            guesses = range(1, len(parts)) if is_own else ()
            return next(
                filter(None, (self._whole.get((language, "/".join(parts[n:]))) for n in guesses)), None
            )
        if suffix in ("java", "kt", "kts", "scala", "php"):
            parts = re.split(r"[.\\]", name)
            tries = [each for each in (parts, parts[1:]) if len(each) > 1]
            return next(filter(None, (anywhere("/".join(each)) for each in tries)), None)
        if language is _PATTERNS["js"] and not name.startswith("."):
            # `@/lib/a` and `~/lib/a` are a project's own. Any other name is a package's.
            if name.startswith(("@/", "~/")):
                return anywhere(name[2:]) if is_own else None
            return in_package("package.json", "src") or in_package("package.json", "")
        without_suffix = posixpath.splitext(name)[0]
        return (
            beside(name)
            or beside(without_suffix)
            or beside(without_suffix.removesuffix("/index"))
            or anywhere(name)
        )


def _language(suffix: str) -> object:
    return "py" if suffix in ("py", "pyi") else _PATTERNS.get(suffix)

"""Parsed files and resolved modules, kept between look-ups."""

import re
import threading
from collections import OrderedDict
from weakref import WeakKeyDictionary

from quoth.lib.index.chunk_table import ChunkTable
from quoth.lib.index.code.declarations import ParsedFile
from quoth.lib.index.corpus import to_bytes
from quoth.lib.index.definitions import grammar_for, parse
from quoth.lib.index.imports import PACKAGE_NAMES, Resolver
from quoth.lib.index.outline import is_parsed
from quoth.lib.index.results import File
from quoth.lib.index.roles import suffix
from quoth.lib.index.segments import Outline
from quoth.lib.index.symbols import Symbols

# Of text. Its syntax trees take about twenty times as much.
CACHED_BYTES = 4 << 20


class Parsing:
    """Long-lived and thread-safe. Files are known by their keys, so one that has changed is never served."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._files: OrderedDict[tuple[str, str], ParsedFile] = OrderedDict()
        self._size = 0
        self._resolvers: WeakKeyDictionary[ChunkTable, dict[int, Resolver]] = WeakKeyDictionary()

    def file(self, symbols: Symbols, file: File, about: str | None = None) -> ParsedFile | None:
        """None if it is in no language that is parsed. Of C, only the parts that spell `about` may be there."""
        key = file.path, symbols.targets[file.target].corpus.files[file.path]
        with self._lock:
            if key in self._files:
                self._files.move_to_end(key)
                return self._files[key]
        if not grammar_for(suffix(file.path), ""):
            return None
        text = symbols.text(file)
        grammar = grammar_for(suffix(file.path), text)
        if not grammar or not is_parsed(text) or (about and about not in text):
            return None
        is_excerpt = about and grammar.language == "c"
        data = to_bytes(_excerpt(text, about, symbols.outline(file)) if about and is_excerpt else text)
        if (tree := parse(grammar, data)) is None:
            return None
        parsed = ParsedFile(grammar.language, data, tree.root_node)
        with self._lock:
            if not is_excerpt and key not in self._files:
                self._files[key] = parsed
                self._size += len(data)
            while self._size > CACHED_BYTES:
                self._size -= len(self._files.popitem(last=False)[1].data)
        return parsed

    def module(self, symbols: Symbols, importer: File, name: str) -> File | None:
        """The file that an import names: in the importer's own source, or else in the one other that has it."""
        if path := self._resolver(symbols, importer.target).module(importer.path, name):
            return File(importer.target, path)
        if name.startswith(".") or importer.path.endswith(".rs"):
            return None
        others = [target for target in range(len(symbols.targets)) if target != importer.target]
        paths = [self._resolver(symbols, each).module(importer.path, name, is_own=False) for each in others]
        found = [File(target, path) for target, path in zip(others, paths, strict=True) if path]
        return found[0] if len(found) == 1 else None

    def _resolver(self, symbols: Symbols, target: int) -> Resolver:
        with self._lock:
            resolvers = self._resolvers.setdefault(symbols.table, {})
        if target not in resolvers:
            corpus = symbols.targets[target].corpus
            manifests = corpus.texts(
                [path for path in corpus.files if path.rpartition("/")[2] in PACKAGE_NAMES]
            )
            resolvers[target] = Resolver(corpus.files, manifests)
        return resolvers[target]


def _excerpt(text: str, name: str, outline: Outline) -> str:
    """The definitions that spell a name, and the stretches between definitions that do. Other lines are empty.

    C has no classes or aliases to keep in view, and its files are long.
    """
    lines = text.split("\n")
    kept, done, line, offset = [], 0, 1, 0
    for found in re.finditer(re.escape(name) + r"(?!\w)", text):
        line += text.count("\n", offset, found.start())
        offset = found.start()
        if line > done and not re.match(r"\w", text[offset - 1 : offset]):
            first, last = outline.stretch(line)
            first = max(first, done + 1)
            kept += ["\n" * (first - 1 - done), "\n".join(lines[first - 1 : last]), "\n"]
            done = last
    return "".join(kept)

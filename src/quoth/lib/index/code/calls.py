"""Which functions call which, among a few files. It needs no index, and keeps only the calls that are certain."""

import re
from collections.abc import Iterator, Sequence

from quoth.lib.index.chunk_table import ChunkTable
from quoth.lib.index.code import nodes
from quoth.lib.index.code.meanings import Declared, Meanings
from quoth.lib.index.code.parsing import Parsing
from quoth.lib.index.corpus import Corpus, Target
from quoth.lib.index.outline import outline
from quoth.lib.index.results import Call, Definition, File
from quoth.lib.index.segments import Outline, pack_outline
from quoth.lib.index.symbols import Symbols

_CALLABLE = ("function", "method")
_WORD = re.compile(r"\w+[?!]?")


class _FewFiles(Symbols):
    """Knows the definitions of these files alone. Imports still lead to any file of the corpus."""

    def __init__(self, corpus: Corpus, paths: Sequence[str]) -> None:
        super().__init__(ChunkTable([]), [Target(corpus)], lambda: False)
        self.files = [File(0, path) for path in paths]
        for file in self.files:
            for block in self.outline(file):
                if block.kind != "impl":
                    self._named.setdefault(block.name, []).append(self.defined_by(file, block))

    def outline(self, file: File) -> Outline:
        if file not in self._outlines:
            self._outlines[file] = Outline(pack_outline(outline(file.path, self.text(file))))
        return self._outlines[file]

    def named(self, name: str) -> list[Definition]:
        return self._named.get(name, [])

    def functions(self) -> Iterator[Definition]:
        return (each for some in self._named.values() for each in some if each.block.kind in _CALLABLE)


def calls_among(corpus: Corpus, paths: Sequence[str]) -> dict[Definition, list[Call]]:
    """For each function of these files, those that it calls, in the order of the first call to each."""
    symbols, parsing = _FewFiles(corpus, paths), Parsing()
    meanings = Meanings(symbols, parsing)
    functions = {each.place: each for each in symbols.functions()}
    # Overloads stand before the one that has the body.
    with_body = {(each.path, each.qualified_name): each for each in functions.values()}
    names = {each.block.name for each in functions.values()}
    first_lines: dict[Definition, dict[Definition, int]] = {each: {} for each in with_body.values()}
    for file in symbols.files:
        if (parsed := parsing.file(symbols, file)) is None:
            continue
        words = set(_WORD.findall(symbols.text(file)))
        for name in sorted(names & (words | {word.rstrip("?!") for word in words})):
            for node, _ in parsed.spellings(name):
                line = node.start_point[0] + 1
                block = symbols.outline(file).around(line)
                caller = functions.get((file, block.name_line)) if block else None
                # In Ruby, to name a method is to call it.
                is_call = nodes.kind_of(node, parsed.data) == "call" or parsed.language == "ruby"
                if caller not in first_lines or not is_call:
                    continue
                meaning = meanings.of_name(file, parsed, node)
                if meaning is None and parsed.language in ("c", "cpp") and not nodes.receiver_of(node):
                    # C has one space of names, and a header only announces them.
                    plain = [each for each in symbols.named(name) if not each.owners]
                    meaning = plain[0] if len(plain) == 1 else None
                if isinstance(meaning, Declared | Definition) and (found := functions.get(meaning.place)):
                    callee = with_body[found.path, found.qualified_name]
                    first_lines[caller].setdefault(callee, line)
    return {
        caller: sorted(
            (Call(*each) for each in called.items() if each[0] != caller), key=lambda call: call.line
        )
        for caller, called in first_lines.items()
    }

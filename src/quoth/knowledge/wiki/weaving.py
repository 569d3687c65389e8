"""Telling people's lines from the compiler's in an edit, and weaving them into a page that was compiled since.

An edit is kept as its own lines and the marks of the compiled lines that it took out. So the compiled text around
it can change, or be erased, and nothing that a person did is undone.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from quoth.knowledge.wiki import markup
from quoth.knowledge.wiki.pages import digest

_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
_TABLE_RULE = re.compile(r"\|[ :|-]*-[ :|-]*$")
_LIST_NUMBER = re.compile(r"^\d+\. ")


class Piece(NamedTuple):
    """What stands or goes as one: a line, a block of code, or a table's header with its rule."""

    text: str
    # The position of its first line.
    start: int
    is_own: bool
    follows_blank: bool

    @property
    def positions(self) -> range:
        return range(self.start, self.start + self.text.count("\n") + 1)

    @property
    def mark(self) -> str:
        """Names it by its words, since its citations and its place in a list change from one compile to the next."""
        return digest(_LIST_NUMBER.sub("", markup.readable(self.text)).split())[:10]

    @property
    def is_title(self) -> bool:
        return self.start == 0 and self.text.startswith("# ")


def pieces_of(text: str, own: Collection[int] = ()) -> list[Piece]:
    """`own` holds the positions of the lines that people wrote."""
    lines, own, start = text.split("\n"), set(own), 0
    pieces = []
    while start < len(lines):
        end = _end_of_piece(lines, start)
        if lines[start].strip():
            follows_blank = start > 0 and not lines[start - 1].strip()
            is_own = not own.isdisjoint(range(start, end))
            pieces.append(Piece("\n".join(lines[start:end]).rstrip("\n"), start, is_own, follows_blank))
        start = end
    return pieces


def compiled_in(pieces: Iterable[Piece]) -> list[Piece]:
    return [piece for piece in pieces if not piece.is_own]


def is_all_own(pieces: Iterable[Piece]) -> bool:
    return all(piece.is_own or piece.is_title for piece in pieces)


def own_positions(pieces: Iterable[Piece]) -> list[int]:
    return [position for piece in pieces if piece.is_own for position in piece.positions]


def attributed(
    text: str, compiled: Sequence[Piece], compared_by: Callable[[Piece], str]
) -> tuple[list[Piece], set[str]]:
    """The pieces of an edit of this compiled text, each with who wrote it; and the marks of those that it took out."""
    pieces = pieces_of(text)
    pairs = _paired(list(map(compared_by, pieces)), list(map(compared_by, compiled)))
    kept = set(pairs.values())
    dropped = {piece.mark for position, piece in enumerate(compiled) if position not in kept}
    return [piece._replace(is_own=position not in pairs) for position, piece in enumerate(pieces)], dropped


def woven(edit: Sequence[Piece], dropped: Collection[str], compiled: Sequence[Piece]) -> list[Piece]:
    """Newly compiled text, with an edit's own pieces where they stood and without what it took out."""
    pairs = _paired([None if p.is_own else p.mark for p in edit], [piece.mark for piece in compiled])
    hidden = _hidden(compiled, set(dropped), set(pairs.values()))
    inserted: dict[int, list[range]] = {}
    for run in _own_runs(edit):
        inserted.setdefault(_place_of(run, edit, pairs, compiled), []).append(run)

    result: list[Piece] = []
    owes_blank = False
    for position in range(len(compiled) + 1):
        runs = inserted.get(position, [])
        for run in runs:
            first, *rest = edit[run.start : run.stop]
            result += [first._replace(follows_blank=first.follows_blank or owes_blank), *rest]
            owes_blank = _ends_block(run, edit)
        if position in hidden:
            # A person's line that stands in its place has opened the block already.
            owes_blank |= compiled[position].follows_blank and not runs
        elif position < len(compiled):
            piece = compiled[position]
            result.append(piece._replace(follows_blank=piece.follows_blank or owes_blank))
            owes_blank = False
    return result


def joined(pieces: Iterable[Piece]) -> tuple[str, list[int]]:
    """The text, and the positions of its own lines."""
    lines: list[str] = []
    own: list[int] = []
    for piece in pieces:
        lines += [""] * bool(lines and piece.follows_blank)
        own += piece._replace(start=len(lines)).positions if piece.is_own else ()
        lines += piece.text.split("\n")
    return "\n".join(lines) + "\n", own


def _end_of_piece(lines: Sequence[str], start: int) -> int:
    if fence := _FENCE.match(lines[start]):
        closing = (n for n in range(start + 1, len(lines)) if lines[n].strip().startswith(fence[1]))
        return next(closing, len(lines) - 1) + 1
    has_rule = lines[start].startswith("|") and start + 1 < len(lines) and _TABLE_RULE.match(lines[start + 1])
    return start + (2 if has_rule else 1)


def _paired(these: Sequence[str | None], those: Sequence[str | None]) -> dict[int, int]:
    """For each of these that stands among those too, in the same order, its position there."""
    blocks = SequenceMatcher(None, these, those, autojunk=False).get_matching_blocks()
    return {here + step: there + step for here, there, size in blocks for step in range(size)}


def _own_runs(edit: Sequence[Piece]) -> Iterator[range]:
    for is_own, group in groupby(range(len(edit)), key=lambda position: edit[position].is_own):
        positions = list(group)
        if is_own:
            yield range(positions[0], positions[-1] + 1)


def _ends_block(run: range, edit: Sequence[Piece]) -> bool:
    return run.stop == len(edit) or edit[run.stop].follows_blank


def _place_of(run: range, edit: Sequence[Piece], pairs: dict[int, int], compiled: Sequence[Piece]) -> int:
    """The position of the compiled piece that a run of own pieces goes before."""
    before = next((n for n in reversed(range(run.start)) if n in pairs), -1)
    limit = next((pairs[n] for n in range(run.stop, len(edit)) if n in pairs), len(compiled))
    # Compiled pieces between the two have changed, and most likely one for one.
    changed = len(compiled_in(edit[before + 1 : run.start]))
    place = min(pairs.get(before, -1) + 1 + changed, limit)
    # A list or a table that has grown is not cut in two.
    if edit[run.start].follows_blank or _ends_block(run, edit):
        while 0 < place < limit and not compiled[place].follows_blank:
            place += 1
    return place


def _hidden(compiled: Sequence[Piece], dropped: set[str], kept: set[int]) -> set[int]:
    """The positions of what a person took out, with whatever is new in a section or table that went whole."""
    hidden = {n for n, piece in enumerate(compiled) if piece.mark in dropped and n not in kept}
    for start in sorted(hidden):
        rest = range(start + 1, len(compiled))
        if compiled[start].text.startswith("## "):
            end = next((n for n in rest if compiled[n].text.startswith("## ")), len(compiled))
        elif compiled[start].text.startswith("|") and "\n" in compiled[start].text:
            end = next((n for n in rest if compiled[n].follows_blank), len(compiled))
        else:
            continue
        if kept.isdisjoint(range(start, end)):
            hidden.update(range(start, end))
    return hidden

"""The literal text that every match of an RE2 pattern must hold, which is what trigrams can look up.

Only patterns that RE2 has accepted come here. Whatever is not understood counts as "anything", which
costs time and never a match.
"""

import re
from dataclasses import dataclass

_MAX_DEPTH = 50
_MAX_VARIANTS = 16
_REPEAT = re.compile(r"(?:[*+?]|\{(0|[1-9]\d{0,8})(?:,(?:0|[1-9]\d{0,8})?)?\})\??")
_FLAGS = re.compile(r"\(\?[imsU-]*\)")
_GROUP = re.compile(r"\((?:\?(?:P?<[^>]*>|[imsU-]*:))?")
_CLASS = re.compile(r"\[\^?+\]?+(?:\[:\^?[a-z]+:\]|\\.|[^\]\\])*+\]", re.DOTALL)
_ESCAPE = re.compile(r"\\(?:[pPx]\{[^}]*\}|[pP].|x..|[0-7]{1,3}|.)", re.DOTALL)


@dataclass(frozen=True)
class AllOf:
    needs: tuple["Need", ...]


@dataclass(frozen=True)
class AnyOf:
    needs: tuple["Need", ...]


Need = str | AllOf | AnyOf
ANYTHING = AllOf(())


def required_literals(pattern: str) -> Need:
    # Quoting, and a flag group in mid-pattern, change what a following `*` applies to.
    pattern = pattern[flags.end() :] if (flags := _FLAGS.match(pattern)) else pattern
    if "\\Q" in pattern or _FLAGS.search(pattern):
        return ANYTHING
    try:
        return _need(_Parser(pattern).alternatives(0))
    except ValueError:
        return ANYTHING


def strings_in(need: Need) -> list[str]:
    return [need] if isinstance(need, str) else [text for part in need.needs for text in strings_in(part)]


# A piece of pattern is either the few strings that it can match, or something that its matches hold.
_Piece = frozenset[str] | AllOf | AnyOf


def _need(piece: _Piece) -> Need:
    return AnyOf(tuple(sorted(piece))) if isinstance(piece, frozenset) else piece


class _Parser:
    def __init__(self, pattern: str) -> None:
        self.pattern, self.position = pattern, 0

    def alternatives(self, depth: int) -> _Piece:
        if depth > _MAX_DEPTH:
            raise ValueError
        branches = [self._sequence(depth)]
        while self.pattern.startswith("|", self.position):
            self.position += 1
            branches.append(self._sequence(depth))
        exact = [branch for branch in branches if isinstance(branch, frozenset)]
        if len(exact) == len(branches):
            return frozenset().union(*exact)
        return AnyOf(tuple(map(_need, branches)))

    def _sequence(self, depth: int) -> _Piece:
        needs: list[Need] = []
        run = frozenset({""})
        while self.position < len(self.pattern) and self.pattern[self.position] not in "|)":
            piece = self._repeated(self._atom(depth))
            if not isinstance(piece, frozenset):
                needs += [_need(run), piece]
                run = frozenset({""})
            elif len(run) * len(piece) > _MAX_VARIANTS:
                needs.append(_need(run))
                run = piece
            else:
                run = frozenset(start + ending for start in run for ending in piece)
        return AllOf((*needs, _need(run))) if needs else run

    def _repeated(self, piece: _Piece) -> _Piece:
        repeat = self._take(_REPEAT)
        if repeat is None:
            return piece
        if repeat[0][0] == "?" and isinstance(piece, frozenset):
            return piece | {""}
        return AllOf((_need(piece),)) if repeat[0][0] == "+" or repeat[1] not in (None, "0") else ANYTHING

    def _atom(self, depth: int) -> _Piece:
        if self._take(_GROUP):
            inner = self.alternatives(depth + 1)
            self.position += 1
            return inner
        if found := self._take(_CLASS):
            members = found[0][1:-1]
            if "[:" in re.sub(r"\[:\^?[a-z]+:\]", "", members):
                raise ValueError
            return frozenset(members) if len(members) <= 4 and members.isalnum() else ANYTHING
        if found := self._take(_ESCAPE):
            escaped = found[0][1]
            return (
                frozenset({""}) if escaped in "bB" else ANYTHING if escaped.isalnum() else frozenset(escaped)
            )
        character = self.pattern[self.position]
        self.position += 1
        if character in "[*+?":
            raise ValueError
        return ANYTHING if character in ".^$" else frozenset(character)

    def _take(self, token: re.Pattern[str]) -> re.Match[str] | None:
        found = token.match(self.pattern, self.position)
        if found:
            self.position = found.end()
        return found

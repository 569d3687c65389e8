"""Printing an answer's claims as they are verified."""

import os
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import TYPE_CHECKING

from quoth.base.errors import QuothError
from quoth.interfaces.cli.terminal import err, out, say
from quoth.interfaces.telling import INCOMPLETE, WITHDRAWN, Told

if TYPE_CHECKING:
    from quoth.answers.conversations.live import LiveClaim, OnClaims


def _is_watched() -> bool:
    """Whether anyone could be reading as it is printed. A file gets the whole answer, or nothing."""
    with suppress(OSError, ValueError):
        return not stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode)
    return False


class ClaimPrinter:
    def __init__(self) -> None:
        self._told = Told()
        self._cited: set[str] = set()

    def listener(self) -> "OnClaims | None":
        if not _is_watched():
            return None
        # Loaded now, so that the first claim does not wait for it.
        import_module("quoth.interfaces.cli.rendering")
        return self._show

    def _show(self, claims: Sequence["LiveClaim"]) -> None:
        """Print what is new among the claims that stand now, and on standard error where it cites."""
        from quoth.answers.conversations.addresses import place_of
        from quoth.interfaces.cli.rendering import print_markdown

        if new := self.rest_of("".join(claim.text for claim in claims)):
            print_markdown(new)
        for citation in (citation for claim in claims for citation in claim.citations):
            if citation.id not in self._cited:
                self._cited.add(citation.id)
                say(f"  [{citation.marker}] {place_of(citation)}", "dim", err)

    def rest_of(self, text: str) -> str:
        """What is left to print of this text. If it does not continue what was printed, that is said first."""
        had_text = bool(self._told.text)
        is_withdrawn, rest = self._told.advance_to(text)
        if is_withdrawn:
            out.print()
            say(WITHDRAWN, "yellow")
        # The next item of a list has no blank line before it.
        is_new_block = rest and rest[: -len(rest.lstrip())].count("\n") != 1
        if had_text and (is_new_block or is_withdrawn):
            out.print()
        return rest

    def break_off(self) -> None:
        if self._told.text:
            out.print()
            say(INCOMPLETE, "yellow")

    @contextmanager
    def breaking_off(self) -> Iterator[None]:
        """Say that the text is incomplete if Ctrl-C or an error ends the wait for it."""
        try:
            yield
        except (KeyboardInterrupt, QuothError):
            self.break_off()
            raise

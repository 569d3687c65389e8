"""Files inside a file: the documents of a zip, and a mail's attachments. They share the limits of the outermost."""

from collections.abc import Callable

from quoth.lib.documents import limits
from quoth.lib.documents.document import Document
from quoth.lib.documents.formats import is_document
from quoth.lib.documents.refusals import Unreadable, too_large
from quoth.lib.documents.writer import Writer, squash

# How many of those that were left out are named.
MAX_NAMED = 5
MAX_NAME_CHARACTERS = 300


class Allowance:
    """What a file of some size may unpack to, with all that it holds."""

    def __init__(self, size: int) -> None:
        by_ratio = size * limits.MAX_UNPACKED_RATIO
        self._allowed = min(max(by_ratio, limits.UNPACKED_BYTES_ALWAYS_ALLOWED), limits.MAX_UNPACKED_BYTES)
        self._unpacked = self._members = 0

    @property
    def is_spent(self) -> bool:
        return self._unpacked > self._allowed or self._members > limits.MAX_MEMBERS

    def unpack(self, size: int) -> None:
        self._unpacked += size
        if self._unpacked > self._allowed:
            raise too_large(
                f"It unpacks to at least {self._unpacked // limits.MEGABYTE:,} MB",
                f"{self._allowed // limits.MEGABYTE:,} MB for a file of its size",
            )

    def count(self, members: int) -> None:
        self._members += members
        if self._members > limits.MAX_MEMBERS:
            raise too_large(f"It holds at least {self._members:,} documents", f"{limits.MAX_MEMBERS:,}")


class Members:
    """Reads the files that one file holds into its text, and notes those that cannot be read."""

    def __init__(
        self,
        read: Callable[[str, bytes], Document | Unreadable],
        depth: int,
        allowance: Allowance,
        encoding: str | None,
    ) -> None:
        self._read = read
        self._depth = depth
        self.allowance = allowance
        self.encoding = encoding
        self.guessed_encoding: str | None = None
        self._notes: list[str] = []
        self._others: list[str] = []

    def add(self, writer: Writer, name: str, data: bytes, within: str = "") -> None:
        """`within` names the message that it is attached to, in a mailbox."""
        shown = _shown(name, within)
        # Hidden files, such as .env.txt, hold settings.
        if not is_document(name) or name.startswith("."):
            self.pass_over(shown)
        elif self._depth > limits.MAX_MEMBER_DEPTH:
            self.refuse(shown, f"It is packed more than {limits.MAX_MEMBER_DEPTH} levels deep.")
        elif isinstance(result := self._read(name, data), Unreadable):
            self.refuse(shown, result.reason)
        else:
            writer.include(shown, result)
            self._notes += [f"{shown}: {note}" for note in result.notes]
            self.guessed_encoding = self.guessed_encoding or result.guessed_encoding

    def pass_over(self, name: str) -> None:
        """Note a file that is no document."""
        self._others.append(_shown(name))

    def refuse(self, name: str, reason: str) -> None:
        self._notes.append(f"{_shown(name)} was not read. {reason}")

    @property
    def notes(self) -> list[str]:
        notes = self._notes[:MAX_NAMED]
        if more := len(self._notes) - len(notes):
            notes.append(f"Other files in it that were not read in full: {more:,}.")
        if others := self._others:
            rest = f" and {len(others) - MAX_NAMED:,} more" if len(others) > MAX_NAMED else ""
            notes.append(
                f"Left out, as only documents are read in it: {', '.join(others[:MAX_NAMED])}{rest}."
            )
        return notes

    def finish(self, writer: Writer) -> Document:
        writer.notes += self.notes
        document = writer.finish()
        document.guessed_encoding = self.guessed_encoding
        return document


def _shown(name: str, within: str = "") -> str:
    return "/".join(filter(None, (within, squash(name)[-MAX_NAME_CHARACTERS:])))

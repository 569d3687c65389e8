"""Who is in an audience of Confluence: those who can sign in, may view the space, and pass every restriction."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from quoth.lib.hosts import errors
from quoth.lib.hosts.protocol import ANYONE, Readers
from quoth.lib.sites.confluence_edition import ANONYMOUS, LICENSED, Edition, People, Space
from quoth.lib.sites.protocol import Audience

# An audience names its space and not the space's readers, so that a change of those moves no page.
SPACE = "space:"


class Census:
    """One count of readers, which asks about each space and group once."""

    def __init__(self, edition: Edition) -> None:
        self._edition = edition
        self._spaces = {space.id: space for space in edition.spaces()}
        self._space_readers: dict[str, Readers | None] = {}
        self._groups: dict[str, frozenset[str]] = {}

    def readers(self, audiences: Sequence[Audience]) -> Iterator[tuple[Audience, Readers]]:
        for audience in audiences:
            if (readers := self._of_audience(audience)) is not None:
                yield audience, readers

    @cached_property
    def _people(self) -> People:
        return self._edition.people(self._members)

    def _of_audience(self, audience: Audience) -> Readers | None:
        space = next(name for names in audience for name in names if name.startswith(SPACE))
        if space not in self._space_readers:
            self._space_readers[space] = self._of_space(self._spaces.get(space.removeprefix(SPACE)))
        readers, restrictions = self._space_readers[space], audience - {frozenset({space})}
        if readers is None or not restrictions:
            return readers
        ids = self._people.licensed if readers.anyone else readers.account_ids
        try:
            return Readers(ids.intersection(*map(self._accounts, restrictions)))
        except errors.Refused:
            return None

    def _of_space(self, space: Space | None) -> Readers | None:
        if space is None:
            return None
        try:
            names = self._edition.space_readers(space)
        except errors.Refused:
            names = None
        if (names is None or ANONYMOUS in names) and self._edition.is_public(space):
            return ANYONE
        people = self._people
        if names is None:
            return None
        try:
            licensed = (
                people.licensed if LICENSED in names else people.licensed & self._accounts(frozenset(names))
            )
        except errors.Refused:
            return None
        # A guest has only the space that names them, whatever groups they are in.
        return Readers(licensed | {id for id in people.guests if f"user:{id}" in names})

    def _accounts(self, names: frozenset[str]) -> set[str]:
        ids: set[str] = set()
        for kind, _, id in (name.partition(":") for name in names):
            if kind == "user":
                ids.add(id)
            elif kind == "group" and id:
                ids |= self._members(id)
        return ids

    def _members(self, group: str) -> frozenset[str]:
        if group not in self._groups:
            try:
                self._groups[group] = self._edition.members(group)
            except errors.Missing:
                # A group that is deleted stays in restrictions.
                self._groups[group] = frozenset()
        return self._groups[group]

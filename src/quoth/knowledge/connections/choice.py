"""Which of an organisation's repositories, or of a site's places, are imported."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Literal

from quoth.base.errors import Conflict, NotFound
from quoth.lib.hosts.protocol import Repository
from quoth.lib.sites.protocol import Place
from quoth.platform.store.tables.connections import Connection

LeftOut = Literal["name", "topic", "fork", "archived"]
# In an error that says what there is to choose.
NAMES_SHOWN = 10


@dataclass(frozen=True, slots=True)
class Choice:
    # Globs on a repository's name, with or without its organisation, in any letter case. None at all means every one.
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    # A repository needs one of these, if any are given.
    topics: Sequence[str] = ()
    forks: bool = False
    archived: bool = False
    # Whether issues and pull requests come too.
    discussions: bool = True

    @classmethod
    def of(cls, connection: Connection) -> "Choice":
        return cls(**connection.choice)

    def why_left_out(self, repository: Repository, organisation: str) -> LeftOut | None:
        names = names_of(repository, organisation)
        if _matches(self.exclude, names) or (self.include and not _matches(self.include, names)):
            return "name"
        if self.topics and _folded(self.topics).isdisjoint(_folded(repository.topics)):
            return "topic"
        if repository.is_fork and not self.forks:
            return "fork"
        if repository.is_archived and not self.archived:
            return "archived"
        return None

    def names_exactly(self, repository: Repository, organisation: str) -> bool:
        return not names_of(repository, organisation).isdisjoint(_folded([*self.include, *self.exclude]))

    def is_within(self, other: "Choice") -> bool:
        """Whether it can take nothing that the other leaves out, whatever the host comes to hold."""

        def is_narrower(mine: Sequence[str], theirs: Sequence[str]) -> bool:
            return not theirs or (bool(mine) and _folded(mine) <= _folded(theirs))

        return (
            is_narrower(self.include, other.include)
            and is_narrower(self.topics, other.topics)
            and _folded(self.exclude) >= _folded(other.exclude)
            and all(
                getattr(self, name) <= getattr(other, name) for name in ("forks", "archived", "discussions")
            )
        )

    def after_renaming(self, renamed: Sequence[tuple[Repository, Repository]], organisation: str) -> "Choice":
        """A repository that is chosen or left out by its very name stays so under its new one."""
        new_names = {name: new.full_name for old, new in renamed for name in names_of(old, organisation)}

        def followed(globs: Sequence[str]) -> list[str]:
            return [new_names.get(glob.casefold(), glob) for glob in globs]

        return replace(self, include=followed(self.include), exclude=followed(self.exclude))


@dataclass(frozen=True, slots=True)
class SiteChoice:
    # Each with its "id", "title" and "kind". None at all means everything at the address.
    places: Sequence[dict[str, str]] = ()

    @classmethod
    def of(cls, connection: Connection) -> "SiteChoice":
        return cls(connection.choice.get("places", []))

    @classmethod
    def among(cls, found: Sequence[Place], names: Sequence[str]) -> "SiteChoice":
        """The places with these ids, keys, titles or addresses."""
        chosen = {place.id: place for place in (_place_named(found, name) for name in names)}
        return cls([{"id": each.id, "title": each.title, "kind": each.kind} for each in chosen.values()])

    @property
    def ids(self) -> list[str]:
        return [place["id"] for place in self.places]

    def is_within(self, other: "SiteChoice") -> bool:
        """Whether it can take nothing that the other leaves out."""
        return not other.ids or (bool(self.ids) and set(self.ids) <= set(other.ids))


def _place_named(found: Sequence[Place], name: str) -> Place:
    wanted = name.casefold()
    fitting = (
        [each for each in found if name in (each.id, each.web_url)]
        or [each for each in found if wanted == (each.key or "").casefold()]
        or [each for each in found if wanted == each.title.strip().casefold()]
    )
    if len(fitting) > 1:
        ids = ", ".join(each.key or each.id for each in fitting[:NAMES_SHOWN])
        raise Conflict(f"Several places there are called {name!r}.", f"Choose one of these: {ids}.")
    if not fitting:
        names = ", ".join(each.key or each.title for each in found[:NAMES_SHOWN])
        there = f"They show {names}{' and more' if len(found) > NAMES_SHOWN else ''}. " if found else ""
        raise NotFound(
            f"The credentials show nothing called {name!r} at that address.",
            f"{there}For a page or folder further down, connect its own address.",
        )
    return fitting[0]


def short_name(repository: Repository, organisation: str) -> str:
    """Its name inside the organisation, with any subgroups."""
    prefix = f"{organisation}/"
    is_inside = repository.full_name.casefold().startswith(prefix.casefold())
    return repository.full_name[len(prefix) :] if is_inside else repository.full_name.partition("/")[2]


def names_of(repository: Repository, organisation: str) -> set[str]:
    return _folded([repository.full_name, short_name(repository, organisation)])


def _matches(globs: Sequence[str], names: set[str]) -> bool:
    """A glob is matched against the full name only if it has a slash, or `a*` would choose all of acme's."""
    shortest = min(names, key=len)
    return any(
        fnmatchcase(name, glob) for glob in _folded(globs) for name in (names if "/" in glob else [shortest])
    )


def _folded(words: Sequence[str]) -> set[str]:
    return {word.casefold() for word in words}

"""Who may see what, in plain sets: the rules of docs/permissions.md, written without SQL."""

from dataclasses import dataclass, field

RANK = {"viewer": 1, "editor": 2, "manager": 3}


@dataclass(eq=False)
class Base:
    id: str
    private: bool
    open_to_questions: bool = False
    # By a person's or a group's id.
    roles: dict = field(default_factory=dict)
    # Whose personal knowledge base it is.
    owner: str | None = None
    closed_to_mcp: bool = False


@dataclass(frozen=True)
class Grant:
    level: str
    # Given on a personal source, where its holder needs no role.
    stands_alone: bool = False


@dataclass
class HostSays:
    """Who may read a source, by its host's last word."""

    accounts: frozenset
    every_account: bool
    anyone: bool
    has_lapsed: bool = False
    # For a page of the site, where everyone has linked an account: the ids of those who may read it.
    people: set | None = None


@dataclass(eq=False)
class Source:
    id: str
    base: Base
    # By the id of a person, a group or a knowledge base.
    grants: dict
    # How its knowledge base's switch treats it: "follows", "passed over" or "agreed".
    switch: str = "follows"
    shared_into: set = field(default_factory=set)
    # The word planted in each file, by path.
    files: dict = field(default_factory=dict)
    deleted: bool = False
    # Set while it follows its host's permissions.
    host: HostSays | None = None


@dataclass
class Oracle:
    admins: set
    members: set
    groups: dict
    bases: list = field(default_factory=list)
    personal_bases: list = field(default_factory=list)
    sources: list = field(default_factory=list)
    # The pages of a connected site, each as a source.
    pages: list = field(default_factory=list)
    # People whose places in groups rest on a sign-on that was not renewed.
    lapsed: set = field(default_factory=set)
    # By a person's id: their linked account at the host.
    links: dict = field(default_factory=dict)

    def live_sources(self, personal=None):
        return [s for s in self.sources if not s.deleted and personal in (None, bool(s.base.owner))]

    def holds(self, person):
        return {person} if person in self.lapsed else self.ever_held(person)

    def ever_held(self, person):
        return {person, *(group for group, people in self.groups.items() if person in people)}

    def is_denied(self, person, base):
        return any(base.roles.get(holder) == "none" for holder in self.ever_held(person))

    def rank(self, person, base):
        if person not in self.members or self.is_denied(person, base):
            return 0
        if base.owner:
            return RANK["manager"] if person == base.owner else 0
        default = 0 if base.private else RANK["manager" if person in self.admins else "viewer"]
        return max(default, *(RANK.get(base.roles.get(holder), 0) for holder in self.holds(person)))

    def host_allows(self, person, source):
        says, account = source.host, self.links.get(person)
        if says is None:
            return True
        if says.people is not None:
            return person in says.people
        is_reader = account is not None and (says.every_account or account in says.accounts)
        return not says.has_lapsed and (says.anyone or is_reader)

    def level(self, person, source, over_mcp=False):
        """The best of all the person's ways in: "read", "ask" or None."""
        if source.deleted or person not in self.members or self.is_denied(person, source.base):
            return None
        if not self.host_allows(person, source) or (over_mcp and source.base.closed_to_mcp):
            return None
        doors = {
            base.id
            for base in (source.base, *source.shared_into)
            if self.rank(person, base) and not (over_mcp and base.closed_to_mcp)
        }
        if source.host and doors:
            return "read"
        levels = {
            grant.level
            for holder, grant in source.grants.items()
            if holder in doors | self.holds(person) and (doors or grant.stands_alone)
        }
        if doors and source.base.open_to_questions and source.switch != "passed over":
            levels.add("ask")
        return next((level for level in ("read", "ask") if level in levels), None)

    def may_read(self, person, source):
        return self.level(person, source) == "read"

    def may_ask(self, person, source):
        return self.level(person, source) is not None

    def agent_may_read(self, person, source):
        return self.level(person, source, over_mcp=True) == "read"

    def agent_may_ask(self, person, source):
        return self.level(person, source, over_mcp=True) is not None

    def may_manage(self, person, source):
        is_manager = self.rank(person, source.base) == RANK["manager"]
        return not source.deleted and is_manager and self.host_allows(person, source)

    def may_grant(self, person, source):
        return source.host is None and self.may_manage(person, source)

    def may_edit(self, person, source):
        is_editor = self.rank(person, source.base) >= RANK["editor"] and self.may_read(person, source)
        return is_editor or self.may_manage(person, source)

    def may_get_verified(self, person, published):
        return published.is_current and all(self.may_ask(person, source) for source in published.sources)

    def may_keep_verified(self, person, published):
        """A deleted source leaves it to its keeper alone."""
        live = [source for source in published.sources if not source.deleted]
        cited = published.cited.source
        return (
            person in self.members
            and (len(live) == len(published.sources) or person == published.keeper)
            and all(self.may_ask(person, source) for source in live)
            and (cited.deleted or (self.may_edit(person, cited) and self.may_read(person, cited)))
        )

    def token_may(self, scope, is_live, act):
        """Whether a token lets its person's own rights count for an act: "read", "ask" or "manage"."""
        return is_live and act in {"read": ["read"], "ask": ["read", "ask"], "manage": [act]}[scope]

    def holder_of(self, word):
        [source] = [source for source in (*self.sources, *self.pages) if word in source.files.values()]
        return source

    def words(self, person, right):
        return {
            word
            for source in (*self.sources, *self.pages)
            if right(person, source)
            for word in source.files.values()
        }

    def note_named_readers(self, source):
        """When the switch goes on, or a source is taken from its knowledge base's people."""
        named = source.grants.keys() - {base.id for base in (*self.bases, *self.personal_bases)}
        if source.switch == "follows" and named and source.base.id not in source.grants:
            source.switch = "passed over"

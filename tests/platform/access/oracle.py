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


@dataclass(eq=False)
class Source:
    id: str
    base: Base
    # Ids of people, groups and knowledge bases.
    readers: set
    shared_into: set = field(default_factory=set)
    # The word planted in each file, by path.
    files: dict = field(default_factory=dict)
    deleted: bool = False


@dataclass
class Oracle:
    admins: set
    members: set
    groups: dict
    bases: list = field(default_factory=list)
    sources: list = field(default_factory=list)

    def holds(self, person):
        return {person, *(group for group, people in self.groups.items() if person in people)}

    def is_denied(self, person, base):
        return any(base.roles.get(holder) == "none" for holder in self.holds(person))

    def rank(self, person, base):
        if person not in self.members or self.is_denied(person, base):
            return 0
        default = 0 if base.private else RANK["manager" if person in self.admins else "viewer"]
        return max(default, *(RANK.get(base.roles.get(holder), 0) for holder in self.holds(person)))

    def may_manage(self, person, source):
        return not source.deleted and self.rank(person, source.base) == RANK["manager"]

    def may_edit(self, person, source):
        is_editor = self.rank(person, source.base) >= RANK["editor"] and self._has_grant(person, source)
        return not source.deleted and (is_editor or self.may_manage(person, source))

    def may_read(self, person, source):
        return self._is_in_reach(person, source) and self._has_grant(person, source)

    def may_ask(self, person, source):
        return self.may_read(person, source) or (
            self._is_in_reach(person, source) and source.base.open_to_questions
        )

    def words(self, person, right):
        return {word for source in self.sources if right(person, source) for word in source.files.values()}

    def _is_in_reach(self, person, source):
        has_role = any(self.rank(person, base) for base in (source.base, *source.shared_into))
        return not source.deleted and has_role and not self.is_denied(person, source.base)

    def _has_grant(self, person, source):
        return bool(
            source.readers
            & (self.holds(person) | {base.id for base in self.bases if self.rank(person, base)})
        )

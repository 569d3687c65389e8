"""Grants in the permission state machine: their levels, the questions switch, and what managers are told."""

from tests.platform.access.oracle import RANK, Base, Grant
from tests.platform.access.steps import EITHER, PICKS, invariant, rule


class GrantRules:
    def personal_base(self, person):
        """Their own knowledge base, which the oracle learns of when it is first used."""
        if not (known := [base for base in self.oracle.personal_bases if base.owner == person.id]):
            [own] = [base["id"] for base in person.get("knowledge-bases") if base["personal"]]
            self.oracle.personal_bases.append(base := Base(own, private=True, owner=person.id))
            return base
        return known[0]

    @rule(when=lambda self: len(self.oracle.live_sources(personal=True)) < 2, whom=PICKS)
    def add_personal_source(self, whom):
        """Always the same person's, so that granting one of two must not show the other."""
        owner = self.people[1]
        self.add_to(self.personal_base(owner), 1, restricted=False)
        if len(self.oracle.live_sources(personal=True)) == 1:
            self.grant(-1, 1, whom, to_base=False, level="read")

    @rule(which=PICKS, who=PICKS, whom=PICKS, to_base=EITHER, level=[None, None, "read", "ask"])
    def grant(self, which, who, whom, to_base, level):
        oracle, source = self.oracle, self.oracle.sources[which % len(self.oracle.sources)]
        kind, holder = ("knowledge_base", source.base.id) if to_base else self.holder(whom)
        url = f"sources/{source.id}/readers/{kind}/{holder}"
        request = ("PUT", url, {"level": level}) if level else ("DELETE", url)
        if not self.attempt(self.people, who, lambda person: oracle.may_grant(person, source), *request)[0]:
            return
        if level:
            source.grants[holder] = Grant(level, stands_alone=bool(source.base.owner) and not to_base)
        else:
            source.grants.pop(holder, None)
            if to_base:
                oracle.note_named_readers(source)

    @rule(which=PICKS, who=PICKS, is_open=EITHER)
    def open_to_questions(self, which, who, is_open):
        base, body = self.oracle.bases[which % 2], {"allow_knowledge_qa_without_source_access": is_open}
        url, were_askable = f"knowledge-bases/{base.id}", self._askers(base)
        manager, preview = self.attempt(self.people, who, self.manages(base), "GET", f"{url}/access")
        if not self.attempt(self.people, who, self.manages(base), "PATCH", url, body)[0]:
            return
        if is_open and not base.open_to_questions:
            for source in self.oracle.sources:
                if source.base is base:
                    self.oracle.note_named_readers(source)
        base.open_to_questions = is_open
        if is_open:
            said = {
                each["source_id"]: each["would_gain"] if each["open_to_questions"] else 0
                for each in preview.json()
                if each["open_to_questions"] is not None and each["source_id"] not in self.site_source_ids()
            }
            hidden = {
                each.id for each in self.oracle.sources if not self.oracle.host_allows(manager.id, each)
            }
            gained = {key: count - were_askable[key] for key, count in self._askers(base).items()}
            assert said | dict.fromkeys(hidden & gained.keys(), 0) == gained and not hidden & said.keys()
            self.seen["switch opened" if any(said.values()) else "switch opened nothing"] += 1

    def _of_other_sources(self, entries):
        of_site = self.site_source_ids()
        return [each for each in entries if each["source_id"] not in of_site]

    def _askers(self, base):
        return {
            source.id: sum(self.oracle.may_ask(person.id, source) for person in self.people)
            for source in self.oracle.live_sources()
            if source.base is base
        }

    @rule(which=PICKS, who=PICKS, agrees=[True, True, False])
    def agree_to_questions(self, which, who, agrees):
        source = self.oracle.sources[which % len(self.oracle.sources)]
        request = "PUT", f"sources/{source.id}/open-to-questions", {"open": agrees}
        if self.attempt(self.people, who, lambda person: self.oracle.may_grant(person, source), *request)[0]:
            source.switch = "agreed" if agrees else "passed over"

    @rule(which=PICKS, who=PICKS)
    def end_browsing(self, which, who):
        oracle, base = self.oracle, self.oracle.bases[which % 2]
        url = f"knowledge-bases/{base.id}"
        person, _ = self.attempt(self.people, who, self.manages(base), "POST", f"{url}/end-browsing")
        if person is None:
            return
        for source in oracle.live_sources():
            if source.grants.get(base.id) == Grant("read"):
                source.grants[base.id] = Grant("ask")
                if oracle.may_manage(person.id, source):
                    source.grants[person.id] = Grant("read")
        with_role = [each.id for each in self.people if oracle.rank(each.id, base)]
        for said in self._of_other_sources(person.get(f"{url}/access")):
            [source] = [each for each in oracle.sources if each.id == said["source_id"]]
            levels = [oracle.level(each, source) for each in with_role]
            assert (said["readers"], said["askers"]) == (levels.count("read"), levels.count("ask"))

    @rule(which=PICKS, whom=PICKS, through_group=EITHER)
    def block_someone_with_access(self, which, whom, through_group):
        """A `none` at random seldom meets someone who has anything to lose. This one always does."""
        oracle, sources = self.oracle, self.oracle.live_sources(personal=False)
        if not sources:
            return
        source = sources[which % len(sources)]
        base, group = source.base, oracle.groups[self.group]
        pairs = [
            (manager, person)
            for manager in self.people
            for person in self.people
            if manager is not person and oracle.may_grant(manager.id, source) and person.id in oracle.members
        ]
        if not pairs:
            return
        manager, person = pairs[whom % len(pairs)]
        # Every way in at once: a grant of their own, the highest role, and a share into the other base.
        manager.put(f"sources/{source.id}/readers/person/{person.id}")
        source.grants[person.id] = Grant("read")
        if not source.shared_into:
            self.share_or_unshare_source(oracle.sources.index(source), 1, level="read")
        roles = {("person", person.id): "none"}
        if through_group and manager.id not in group and base.roles.get(self.group) != "manager":
            self.admin.put(f"groups/{self.group}/members/{person.id}")
            group.add(person.id)
            roles = {("person", person.id): "manager", ("group", self.group): "none"}
        for (kind, holder), role in roles.items():
            manager.put(f"knowledge-bases/{base.id}/roles/{kind}/{holder}", role=role)
            base.roles[holder] = role
        assert person.refusal("GET", f"sources/{source.id}") == (404, "not_found")
        assert person.refusal("GET", f"knowledge-bases/{base.id}/roles") == (404, "not_found")
        self.ask(self.people.index(person), with_model=True)
        self.use_tools(self.people.index(person), oracle.sources.index(source))
        self.seen["blocked, though shared" if source.shared_into else "blocked"] += 1

    @rule(when=lambda self: any("none" in base.roles.values() for base in self.oracle.bases))
    def lift_blocks(self):
        """So that a long walk does not end with everyone shut out."""
        for base in self.oracle.bases:
            if manager := next((each for each in self.people if self.manages(base)(each.id)), None):
                for holder in [holder for holder, role in base.roles.items() if role == "none"]:
                    kind = "group" if holder == self.group else "person"
                    manager.delete(f"knowledge-bases/{base.id}/roles/{kind}/{holder}")
                    del base.roles[holder]

    @invariant
    def managers_and_admins_are_told_the_truth(self):
        oracle = self.oracle
        self.checks += 1
        # One source and one person in turn, since each step is checked.
        person = self.people[self.checks % len(self.people)]
        if person.id not in oracle.members:
            return
        roles = {
            base["id"]: RANK[base["role"]] for base in person.get("knowledge-bases") if not base["personal"]
        }
        assert roles == {base.id: rank for base in oracle.bases if (rank := oracle.rank(person.id, base))}
        managed = [source for source in oracle.sources if oracle.may_manage(self.admin.id, source)]
        told = self._of_other_sources(self.admin.get(f"members/{person.id}/access"))
        assert {each["source_id"]: (each["level"], each["obstacle"] == "blocked") for each in told} == {
            source.id: (oracle.level(person.id, source), oracle.is_denied(person.id, source.base))
            for source in managed
        }
        source = oracle.sources[self.checks // len(self.people) % len(oracle.sources)]
        response = person.request("GET", f"sources/{source.id}/people")
        assert response.is_success == oracle.may_manage(person.id, source)
        if response.is_success:
            listed = {each["person_id"]: each["level"] for each in response.json() if each["level"]}
            assert listed == {
                each.id: level for each in self.people if (level := oracle.level(each.id, source))
            }

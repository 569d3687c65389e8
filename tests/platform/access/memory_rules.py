"""Memory's part in the permission state machine. Each memory holds a word that only its owner may meet."""

import re
from itertools import count

from tests.platform.access.steps import PICKS, invariant, rule

_numbers = count(1)


def remembered(text):
    return set(re.findall(r"keptword\d+x", text))


class MemoryRules:
    def __init__(self):
        super().__init__()
        # By id: its owner, its word and its search reference.
        self.memories = {}

    def own_words(self, person):
        return {word for owner, word, _ in self.memories.values() if owner is person}

    @rule(who=PICKS, which=PICKS, change=["add", "add", "correct", "forget"])
    def change_memory(self, who, which, change):
        person, word = self.people[who % len(self.people)], f"keptword{next(_numbers)}x"
        if person.id not in self.oracle.members:
            return
        body = {"text": f"I prefer {word}."}
        if change == "add" or not self.memories:
            response = person.request("POST", "memories", body)
        else:
            memory_id = list(self.memories)[which % len(self.memories)]
            owner, _, reference = self.memories[memory_id]
            assert person.request("POST", "knowledge/read", {"reference": reference}).is_success == (
                owner is person
            )
            path = f"memories/{memory_id}"
            response = person.request(
                *(("DELETE", path) if change == "forget" else ("POST", f"{path}/corrections", body))
            )
            assert response.is_success if owner is person else response.status_code == 404
            self.seen[f"memory {'changed' if owner is person else 'refused'}"] += 1
            if owner is person:
                del self.memories[memory_id]
        if response.status_code == 201:
            hits = person.post("knowledge/search", query=word, kinds=["memory"])["hits"]
            self.memories[response.json()["id"]] = person, word, hits[0]["reference"]["id"]

    def check_given(self, person, requests):
        assert remembered("".join(request.text for request in requests)) == self.own_words(person)

    @invariant
    def unified_search_agrees_with_the_oracle(self):
        for person in self.people:
            found = person.request("POST", "knowledge/search", {"query": "plantedword keptword", "limit": 50})
            is_member = person.id in self.oracle.members
            assert remembered(found.text) == (self.own_words(person) if is_member else set())
            assert set(re.findall(r"plantedword\d+x", found.text)) == self.oracle.words(
                person.id, self.oracle.may_read
            )

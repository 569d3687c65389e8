"""The wiki's part in the permission state machine: its pages repeat the planted words."""

import re

from tests.platform.access.steps import PICKS, invariant, rule
from tests.support.server import wait_for


class WikiRules:
    @rule(who=PICKS)
    def compile_wikis(self, who):
        person = self.people[who % len(self.people)]
        for source in self.oracle.sources:
            response = person.request("POST", f"sources/{source.id}/wiki")
            assert response.is_success == self.oracle.may_read(person.id, source)
        if person.id in self.oracle.members:
            wait_for(lambda: all(wiki["state"] == "ready" for wiki in person.get("wikis")))
            of_pages = {word for page in self.oracle.pages for word in page.files.values()}
            assert (
                self._words_in_wiki(person) == self.oracle.words(person.id, self.oracle.may_read) - of_pages
            )
            self.seen["wiki"] += bool(self.oracle.words(person.id, self.oracle.may_read))

    @invariant
    def no_page_shows_a_hidden_or_replaced_word(self):
        for person in self.people:
            assert self._words_in_wiki(person) <= self.oracle.words(person.id, self.oracle.may_read)

    def _words_in_wiki(self, person):
        found = person.request("POST", "wiki/search", {"query": "plantedword", "limit": 50})
        return set(re.findall(r"plantedword\d+x", found.text))

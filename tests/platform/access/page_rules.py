"""A site's restricted pages in the permission state machine. A mock Confluence is changed, and real rounds follow it.

To the oracle each page is a source of its own, wherever Quoth keeps it.
"""

import re
from itertools import count

from quoth.knowledge.connections.management import disconnect
from tests.platform.access.oracle import HostSays, Source
from tests.platform.access.steps import PICKS, invariant, rule
from tests.support.sites.confluence import ConfluenceCloud
from tests.support.sites.confluence_contents import OWNER
from tests.support.sites.connecting import ConnectedSite

GROUP = "insiders"
READERS = ["anyone", "one", "two", "group", "group"]
# Far above those of the words in files.
numbers = count(1_000_000)


def live_pages(machine):
    return [page for page in machine.oracle.pages if page.files]


class PageRules:
    def __init__(self):
        super().__init__()
        self.site = self.connected_site = None
        # By a page's id: the restrictions on it and above it, when it was last listed.
        self.restrictions = {}
        self.page_shares = []

    def close(self):
        if self.site:
            disconnect(self.server.app.database, self.server.app.storage, self.connected_site.id, None)
            self.site.__exit__(None, None, None)

    def site_source_ids(self):
        return self.connected_site.source_ids() if self.site else set()

    @rule(when=lambda self: len(live_pages(self)) < 2, whom=PICKS, readers=READERS)
    def add_pages(self, whom, readers):
        """A restricted page and one below it, which inherits that."""
        if self.site is None:
            self.site = ConfluenceCloud().__enter__()
            self.site.restrict(self.site.add_page("For nobody here", "So that some page stays."), [OWNER])
            people = {person.id: person for person in self.people}
            self.connected_site = ConnectedSite(
                self.server, self.site, self.admin, self.oracle.bases[0].id, people
            )
            self.site.set_group(GROUP, [self.people[1].id])
        top = self._add_page(None)
        self._add_page(top)
        self._restrict(top, whom, readers)
        self._follow_site()

    @rule(when=live_pages, which=PICKS, whom=PICKS, change=[*READERS, "member", "move", "edit", "delete"])
    def change_page(self, which, whom, change):
        pages = live_pages(self)
        page, person = pages[which % len(pages)], self.people[whom % len(self.people)]
        before = {each for each in self.cited if self.oracle.may_ask(each.asker.id, each.source)}
        if change == "member":
            self.site.groups[GROUP] ^= {person.id}
        elif change == "move":
            other = self.site.contents[pages[whom % len(pages)].id]
            self.site.move(page.id, None if self.site.contents[page.id] in other.line() else other.id)
        elif change == "edit":
            page.files["page"] = f"plantedword{next(numbers)}x"
            self.site.edit(page.id, f"The code is {page.files['page']}.")
        elif change == "delete":
            self.site.delete(page.id)
            page.files.clear()
            for cited in (*self.cited, *self.closest):
                cited.erased |= cited.source is page
        else:
            self._restrict(page.id, whom, change)
        self._follow_site()
        if any(not self.oracle.may_ask(each.asker.id, each.source) for each in before):
            self.seen["cited page restricted"] += 1

    @rule(when=live_pages, which=PICKS, whom=PICKS)
    def share_what_a_page_says(self, which, whom):
        pages, reader = live_pages(self), self.people[whom % len(self.people)]
        page = pages[which % len(pages)]
        if not (askers := [each for each in self.people if self.oracle.may_read(each.id, page)]):
            return
        [hit] = askers[-1].post("search", query=page.files["page"], mode="exact")["hits"]
        scope = {"paths": {hit["source_id"]: [hit["path"]]}}
        turn = askers[-1].ask("What is the code?", model="quotes", scope=scope)
        self.note_citations(askers[-1], turn)
        token = askers[-1].share(turn)
        opened = reader.request("POST", "/shares/open", {"token": token})
        if reader.id in self.oracle.members:
            assert (page.files["page"] in opened.text) == self.oracle.host_allows(reader.id, page)
        self.page_shares.append((askers[-1], reader, page, token))

    @invariant
    def a_share_shows_a_page_only_to_those_who_may_read_it_now(self):
        for sharer, reader, page, token in self.page_shares[-2:]:
            oracle, opened = self.oracle, reader.request("POST", "/shares/open", {"token": token})
            if not (page.files and oracle.may_ask(sharer.id, page) and oracle.host_allows(reader.id, page)):
                assert not re.search(r"plantedword\d+x", opened.text)
                self.seen["shared page withheld"] += 1

    def _add_page(self, parent):
        number = next(numbers)
        word = f"plantedword{number}x"
        page_id = self.site.add_page(f"Page {number}", f"The code is {word}.", parent)
        self.oracle.pages.append(Source(page_id, self.oracle.bases[0], {}, files={"page": word}))
        return page_id

    def _restrict(self, page_id, whom, readers):
        named = [
            self.people[(whom + n) % len(self.people)].id for n in range({"one": 1, "two": 2}.get(readers, 0))
        ]
        self.site.restrict(page_id, named, [GROUP] * (readers == "group"))

    def _follow_site(self):
        self.connected_site.follow()
        for page in self.oracle.pages:
            if page.files:
                line = self.site.contents[page.id].line()
                self.restrictions[page.id] = [
                    (each.users, each.groups) for each in line if each.users or each.groups
                ]
            people = {person.id for person in self.people}
            for users, groups in self.restrictions[page.id]:
                people &= users | (self.site.groups[GROUP] if groups else set())
            page.host = HostSays(frozenset(), False, False, people=people)

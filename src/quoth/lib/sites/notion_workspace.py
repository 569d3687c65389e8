"""A workspace at Notion as one listing sees it: nothing is asked for twice."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial

from quoth.lib.hosts import errors
from quoth.lib.sites import notion_markdown
from quoth.lib.sites.notion_api import Item, NotionApi, Ref
from quoth.lib.sites.notion_markdown import Reading
from quoth.lib.sites.notion_properties import property_lines, uploads_in


class Workspace:
    def __init__(self, api: NotionApi) -> None:
        self.api = api
        self._search = api.search()
        # How many more pages were asked for by id than requests went to the search.
        self._credit = 0
        self._found: dict[str, Item] = {}
        self._asked: dict[Ref, Item | None] = {}
        self._block_parents: dict[str, Ref | None] = {}

    def search(self) -> None:
        """Learn of all that the search shows."""
        for items in self._search:
            self._found.update((item.ref.id, item) for item in items)

    def expect(self, page_ids: Iterable[str]) -> None:
        """Look for these in the search, a hundred pages a request, while that has cost less than asking for each."""
        missing = {
            each for each in page_ids if each not in self._found and Ref("page", each) not in self._asked
        }
        # Whatever it does not give is asked for by id.
        with suppress(errors.Refused):
            while len(missing) + self._credit > 1 and missing and (items := next(self._search, None)):
                self._credit -= 1
                self._found.update((item.ref.id, item) for item in items)
                missing.difference_update(item.ref.id for item in items)

    def found(self) -> list[Item]:
        """What the search gave."""
        return list(self._found.values())

    def item(self, ref: Ref) -> Item | None:
        # Of a database, the search gives only a data source.
        if ref.kind == "page" and (found := self._found.get(ref.id)) and found.ref == ref:
            return found
        if ref not in self._asked:
            self._credit += 1
            self._asked[ref] = self.api.item(ref)
        return self._asked[ref]

    def either(self, item_id: str) -> Item | None:
        """An address does not say whether it is a page's or a database's."""
        return self.item(Ref("page", item_id)) or self.item(Ref("database", item_id))

    def rows(self, database: Item) -> Iterator[Item]:
        for data_source_id in database.data_source_ids:
            # It may be another database's, and not shared. Rows that were listed before are then asked for by id.
            with suppress(errors.Missing):
                for row in self.api.rows(data_source_id):
                    # A wiki's rows can be databases.
                    if item := row if row.ref.kind == "page" else self.item(row.ref):
                        self._asked[item.ref] = item
                        yield item

    def container(self, item: Item) -> Ref | None:
        """The page or database that it stands in, also from within a column or a toggle."""
        parent, passed = item.parent, set()
        while parent is not None and parent.kind == "block" and parent not in passed:
            passed.add(parent)
            if parent.id not in self._block_parents:
                self._block_parents[parent.id] = self.api.parent_of_block(parent.id)
            parent = self._block_parents[parent.id]
        return None if parent in passed else parent

    def lineage(self, item: Item) -> list[Item]:
        """From the highest that the integration sees, down to this one. Empty if any of them is in the trash."""
        line = [item]
        while (ref := self.container(line[0])) and (above := self.item(ref)) and above not in line:
            line.insert(0, above)
        return [] if any(each.in_trash for each in line) else line

    def read(self, item: Item) -> Reading | None:
        """A row's properties come before its text. None if it has gone."""
        if item.ref.kind == "database":
            return Reading(f"{item.description}\n" if item.description else "")
        markdown = self.api.markdown(item.ref.id)
        if markdown is None:
            return None
        reading = notion_markdown.read(markdown, self._title_of)
        reading.text = "\n".join(
            filter(None, [property_lines(item.properties, partial(self._title_of, "page")), reading.text])
        )
        reading.uploads += uploads_in(item.properties)
        return reading

    def _title_of(self, kind: str, item_id: str) -> str:
        related = self.item(Ref(kind, item_id))
        return related.title if related and not related.in_trash else ""

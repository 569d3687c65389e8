"""A workspace at Notion as one listing sees it: nothing is asked for twice."""

from collections.abc import Collection, Iterator
from contextlib import suppress

from quoth.lib.hosts import errors
from quoth.lib.sites import notion_markdown
from quoth.lib.sites.notion_api import Item, NotionApi, Ref
from quoth.lib.sites.notion_markdown import Reading
from quoth.lib.sites.notion_properties import property_lines, uploads_in


class Workspace:
    def __init__(self, api: NotionApi) -> None:
        self.api = api
        self._found: dict[str, Item] = {}
        self._asked: dict[Ref, Item | None] = {}
        self._block_parents: dict[str, Ref | None] = {}

    def search(self, wanted: Collection[str] | None = None) -> None:
        """Learn of a hundred pages with each request. With `wanted` ids, only while that beats asking for each."""
        missing = set(wanted or ())
        if wanted is not None and not missing:
            return
        for requests, items in enumerate(self.api.search(), start=1):
            self._found.update((item.ref.id, item) for item in items)
            missing.difference_update(item.ref.id for item in items)
            if wanted is not None and len(missing) <= requests:
                return

    def found(self) -> list[Item]:
        """What the search gave."""
        return list(self._found.values())

    def item(self, ref: Ref) -> Item | None:
        # Of a database, the search gives only a data source.
        if ref.kind == "page" and (found := self._found.get(ref.id)) and found.ref == ref:
            return found
        if ref not in self._asked:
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
        reading = notion_markdown.read(markdown)
        reading.text = "\n".join(
            filter(None, [property_lines(item.properties, self._title_of), reading.text])
        )
        reading.uploads += uploads_in(item.properties)
        return reading

    def _title_of(self, page_id: str) -> str:
        related = self.item(Ref("page", page_id))
        return related.title if related and not related.in_trash else ""

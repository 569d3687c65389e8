"""What a wiki's index may keep after an erasure, found without loading the wiki's pages."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import cast

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from quoth.base.errors import Unavailable
from quoth.knowledge.wiki.pages import PageKind, digest, path_of
from quoth.knowledge.wiki.publishing import IS_PRESENT
from quoth.platform.store.tables.wiki import WikiPage, WikiVersion


class Remains:
    """Those of an index's pages that the wiki still has word for word. A build from it only copies."""

    # No text is read, so none is sent to an embedder.
    source_ids: frozenset[str] = frozenset()

    def __init__(self, db: Session, base_id: str, indexed: Iterable[tuple[str, str]]) -> None:
        """`indexed` gives each page's path and the hash of its text."""
        present = select().select_from(WikiPage).join(WikiVersion, IS_PRESENT)
        present = present.where(WikiPage.knowledge_base_id == base_id)
        is_edit = WikiVersion.written_by == "person"
        # As one string, which is several times quicker than a row for each.
        hashes = present.add_columns(func.aggregate_strings(WikiVersion.version, " ")).where(~is_edit)
        generated = set((db.scalar(hashes) or "").split())
        # A path repeats the title, which an edit's text may not hold.
        edits = present.add_columns(WikiPage.id, WikiPage.kind, WikiVersion.title, WikiVersion.version)
        edited = {
            (path_of(page_id, cast(PageKind, kind), title), version)
            for page_id, kind, title, version in db.execute(edits.where(is_edit))
        }
        self.files = {path: key for path, key in indexed if key in generated or (path, key) in edited}

    @cached_property
    def identity(self) -> str:
        return digest(sorted(self.files.items()))

    def texts(self, paths: Iterable[str]) -> Iterator[tuple[str, str]]:
        """A build asks for texts only if it cannot read the index that it copies from."""
        if list(paths):
            raise Unavailable("The wiki's index was damaged meanwhile.", "It will be built again.")
        return iter(())

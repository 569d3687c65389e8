"""The wiki on a server."""

import io
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from quoth.base.errors import QuothError
from quoth.base.progress import Step
from quoth.interfaces.client.remote.address import only_local
from quoth.interfaces.client.remote.connection import Connection, polling, rebuilt, segment
from quoth.interfaces.client.remote.sources import RemoteSources
from quoth.knowledge.wiki import export
from quoth.knowledge.wiki.editing import Change
from quoth.knowledge.wiki.reading import Page, PageInfo
from quoth.knowledge.wiki.searching import PageHits
from quoth.knowledge.wiki.wikis import WikiInfo
from quoth.knowledge.wiki.writing import Estimate

PAGE = 2000
Ids = Sequence[str] | None


class RemoteWiki:
    """Sources are given by id."""

    def __init__(self, connection: Connection, sources: RemoteSources) -> None:
        self._api = connection
        self._sources = sources

    def status(self, sources: Ids = None) -> list[WikiInfo]:
        wikis = rebuilt(list[WikiInfo], self._api.get("wikis"))
        return [info for info in wikis if sources is None or info.source_id in sources]

    def build(self, sources: Ids = None, *, model: str | None = None, **budget: Any) -> list[WikiInfo]:
        ids = [info.source_id for info in self.status()] if sources is None else sources
        for source_id in ids:
            self._api.post(f"sources/{source_id}/wiki")
        for source_id in ids if model is not None else ():
            self._api.post(f"sources/{source_id}/wiki/run", model=model, **budget)
            try:
                for _ in polling():
                    [info] = self.status([source_id])
                    if info.run is None or info.run.state != "running":
                        break
                    self._sources.progress(Step("writing", info.source, info.run.calls, info.run.max_calls))
            except KeyboardInterrupt:
                with suppress(QuothError):
                    self._api.call("DELETE", f"sources/{source_id}/wiki/run")
                raise
        for _ in polling():
            wikis = self.status(ids)
            if (busy := next((info for info in wikis if info.state == "building"), None)) is None:
                break
            self._sources.progress(Step("compiling", busy.source))
        return wikis

    def catch_up(self) -> None:
        """The server does this by itself."""

    def estimate(self, source: str, model: str | None = None, *, debate: bool = False) -> Estimate:
        return rebuilt(Estimate, self._api.get(f"sources/{source}/wiki/estimate", model=model, debate=debate))

    def pages(self, sources: Ids = None, *, only: str | None = None) -> list[PageInfo]:
        found: dict[str, Any] = {}
        filters: list[str | None] = [*sources] if sources else [None]
        for source in filters:
            offset, total = 0, 1
            while offset < total:
                page = self._api.get("wiki/pages", source=source, group=only, offset=offset, limit=PAGE)
                found |= {each["id"]: each for each in page["pages"]}
                offset, total = offset + PAGE, page["total"]
        return rebuilt(list[PageInfo], list(found.values()))

    def read(self, page: str, version: int | None = None, **limits: int) -> Page:
        return rebuilt(Page, self._api.get(_path(page), version=version, **limits))

    def search(self, query: str, sources: Ids = None, **limits: int) -> PageHits:
        found = self._api.post("wiki/search", query=query, sources=sources, **limits)
        hits = rebuilt(PageHits, found | {"hits": [{"score": 0} | hit for hit in found["hits"]]})
        # The API gives the order, but no scores.
        unscored: Any = None
        return replace(hits, hits=[replace(hit, score=unscored) for hit in hits.hits])

    def edit(self, page: str, text: str, *, version: int) -> PageInfo:
        return rebuilt(
            PageInfo, self._api.call("PUT", _path(page), json={"text": text, "expected_version": version})
        )

    def release(self, page: str, *, version: int) -> None:
        self._api.post(f"{_path(page)}/release", expected_version=version)

    def history(self, page: str) -> list[Change]:
        return rebuilt(list[Change], self._api.get(f"{_path(page)}/history"))

    def diff(self, page: str, old: int, new: int) -> str:
        return str(self._api.get(f"{_path(page)}/diff", old=old, new=new)["unified"])

    def export(self, folder: Path, sources: Ids = None) -> int:
        if sources is not None and len(sources) > 1:
            raise only_local("An export with more than one --in")
        params = {"source": sources[0]} if sources else {}
        with zipfile.ZipFile(
            io.BytesIO(self._api.request("GET", "wiki/export", params=params).content)
        ) as zipped:
            files = ((name.removeprefix("wiki/"), zipped.read(name).decode()) for name in zipped.namelist())
            return export.write_to(folder.expanduser(), files)


def _path(page: str) -> str:
    return f"wiki/pages/{segment(page)}"

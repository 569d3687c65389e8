"""The steps of `Connecting` on a server."""

from contextlib import suppress
from typing import cast

from quoth.base.errors import QuothError
from quoth.base.progress import Step
from quoth.interfaces.client.remote.connection import Connection, polling
from quoth.interfaces.client.remote.sources import RemoteSources
from quoth.service.connections.listing import ConnectionInfo
from quoth.service.connections.previewing import Preview
from quoth.service.connections.requests import AnyNewConnection, ConnectionChange

_PREVIEW = cast(type[Preview], Preview)


class RemoteConnections:
    def __init__(self, api: Connection, sources: RemoteSources) -> None:
        self._api = api
        self._sources = sources

    def all(self) -> list[ConnectionInfo]:
        return self._api.fetch(list[ConnectionInfo], "connections")

    def knowledge_base_id(self, name: str | None) -> str | None:
        return self._sources.find_knowledge_base(name)

    def preview(self, request: AnyNewConnection) -> Preview:
        return self._api.send(_PREVIEW, "POST connection-previews", request)

    def create(self, kb: str | None, request: AnyNewConnection) -> ConnectionInfo:
        base_id, is_new = self._sources.knowledge_base_to_add_to(kb)
        try:
            return self._api.send(ConnectionInfo, f"POST knowledge-bases/{base_id}/connections", request)
        except QuothError:
            if is_new:
                with suppress(QuothError):
                    self._api.request("DELETE", f"knowledge-bases/{base_id}")
            raise

    def preview_change(self, connection_id: str, change: ConnectionChange) -> Preview:
        return self._api.send(_PREVIEW, f"POST connections/{connection_id}/preview", change)

    def change(self, connection_id: str, change: ConnectionChange) -> None:
        self._api.send(ConnectionInfo, f"PATCH connections/{connection_id}", change)

    def finish(self, connection_id: str, *, sync: bool) -> ConnectionInfo:
        if sync:
            self._api.send(ConnectionInfo, f"POST connections/{connection_id}/sync")
        said = None
        for _ in polling():
            connection = self._api.fetch(ConnectionInfo, f"connections/{connection_id}")
            waiting, total = connection.counts["importing"], sum(connection.counts.values())
            error = connection.error
            is_indexing = connection.site is not None and connection.site.is_indexing
            if not (connection.is_listing or is_indexing) and (
                not waiting or (error and error.retry_at is None)
            ):
                break
            if error is None and connection.listed_so_far:
                self._sources.progress(Step("listing_host", connection.name, connection.listed_so_far))
            elif error is None or error.retry_at is None:
                self._sources.progress(Step("importing", connection.name, total - waiting, total))
            elif error.message != said:
                self._sources.progress(Step("throttled", said := error.message))
        return connection

    def delete(self, connection_id: str) -> None:
        self._api.request("DELETE", f"connections/{connection_id}")

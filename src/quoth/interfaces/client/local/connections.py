"""The steps of `Connecting` on this machine."""

from quoth.app import App
from quoth.service.connections import connecting, listing, own_machine, previewing
from quoth.service.connections.listing import ConnectionInfo
from quoth.service.connections.previewing import Preview
from quoth.service.connections.requests import AnyNewConnection, ConnectionChange


class LocalConnections:
    def __init__(self, app: App) -> None:
        self._app = app
        self._actor = app.owner

    def all(self) -> list[ConnectionInfo]:
        return own_machine.list_connections(self._app, self._actor)

    def knowledge_base_id(self, name: str | None) -> str | None:
        return own_machine.find_knowledge_base(self._app, self._actor, name)

    def preview(self, request: AnyNewConnection) -> Preview:
        return previewing.preview_connection(self._app, self._actor, request)

    def create(self, kb: str | None, request: AnyNewConnection) -> ConnectionInfo:
        return own_machine.connect(self._app, self._actor, kb, request)

    def preview_change(self, connection_id: str, change: ConnectionChange) -> Preview:
        return previewing.preview_connection_change(self._app, self._actor, connection_id, change)

    def change(self, connection_id: str, change: ConnectionChange) -> None:
        connecting.update_connection(self._app, self._actor, connection_id, change)

    def finish(self, connection_id: str, *, sync: bool) -> ConnectionInfo:
        own_machine.bring_up_to_date(self._app, self._actor, connection_id, thorough=sync)
        return listing.get_connection(self._app, self._actor, connection_id)

    def delete(self, connection_id: str) -> None:
        connecting.disconnect(self._app, self._actor, connection_id)

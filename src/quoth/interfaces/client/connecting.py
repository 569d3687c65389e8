"""Connections, which this machine and a server are asked for alike."""

import os
from collections.abc import Callable, Sequence
from typing import Any, Protocol, get_args

from quoth.base.errors import Conflict, InvalidInput, NotFound, Unavailable
from quoth.lib.hosts.addresses import host_url, organisation_name
from quoth.lib.hosts.protocol import HostKind
from quoth.service.connections.listing import ConnectionInfo
from quoth.service.connections.previewing import ImportPreview
from quoth.service.connections.requests import (
    ConnectionChange,
    HostCredentials,
    NewConnection,
    Permissions,
    RepositoryChoice,
)
from quoth.service.shapes import checked


class Connections(Protocol):
    """The steps that differ between this machine and a server. A connection is given by its id."""

    def all(self) -> list[ConnectionInfo]: ...

    def knowledge_base_id(self, name: str | None) -> str | None:
        """Of the one named, or else of one's own. None if there is no such one yet."""

    def preview(self, request: NewConnection) -> ImportPreview: ...

    def create(self, kb: str | None, request: NewConnection) -> ConnectionInfo: ...

    def preview_change(self, connection_id: str, change: ConnectionChange) -> ImportPreview: ...

    def change(self, connection_id: str, change: ConnectionChange) -> None: ...

    def finish(self, connection_id: str, *, sync: bool) -> ConnectionInfo:
        """Return once nothing is left to import. With `sync`, the host is asked what has changed."""

    def delete(self, connection_id: str) -> None: ...


class Connecting(Protocol):
    _connections: Connections

    def connect(
        self,
        kind: HostKind,
        url: str,
        org: str,
        *,
        token: str | None = None,
        token_env: str | None = None,
        app_id: str | None = None,
        app_key: str | None = None,
        kb: str | None = None,
        name: str | None = None,
        include: Sequence[str] | None = None,
        exclude: Sequence[str] | None = None,
        topics: Sequence[str] | None = None,
        forks: bool | None = None,
        archived: bool | None = None,
        discussions: bool | None = None,
        permissions: Permissions | None = None,
        embed: bool | None = None,
        on_preview: Callable[[ImportPreview], None] | None = None,
    ) -> ConnectionInfo:
        """Import an organisation's repositories, and return once they are searchable.

        If it is connected to that knowledge base already, what is given here is changed, and the rest stays.
        `on_preview` is told first what will be imported. If it raises, nothing is stored or changed.
        """
        steps = self._connections
        credentials = _credentials(token, token_env, app_id, app_key)
        globs = {"include": _listed(include), "exclude": _listed(exclude), "topics": _listed(topics)}
        choosing: dict[str, Any] = globs | {"forks": forks, "archived": archived, "discussions": discussions}
        given = {option: value for option, value in choosing.items() if value is not None}
        same = self._same_connection(kind, url, org, kb)
        if same is None:
            if credentials is None:
                raise InvalidInput("A new connection needs a token.", "Name its variable with --token-env.")
            request = checked(
                NewConnection,
                kind=kind,
                url=url,
                organisation=org,
                credentials=credentials,
                choice=checked(RepositoryChoice, **given),
                name=name,
                embed=embed is not False,
                permissions=permissions or "host",
            )
            if on_preview is not None:
                on_preview(steps.preview(request))
            return _succeeded(steps.finish(steps.create(kb, request).id, sync=False))
        if permissions not in (None, same.permissions):
            raise Conflict(f"{same.name} has other permissions.", "Change them on its page in the web app.")
        choice = checked(RepositoryChoice, **same.choice.model_dump() | given) if given else None
        change = checked(ConnectionChange, name=name, credentials=credentials, choice=choice, embed=embed)
        if on_preview is not None:
            on_preview(steps.preview_change(same.id, change))
        if name or credentials or choice or embed is not None:
            steps.change(same.id, change)
        return _succeeded(steps.finish(same.id, sync=True))

    def connections(self, names: Sequence[str] | None = None) -> list[ConnectionInfo]:
        """Those of the knowledge bases that one manages, or the ones with these names or ids."""
        known = self._connections.all()
        return known if names is None else [_named(known, name) for name in _listed(names) or ()]

    def sync_connection(self, connection: str) -> ConnectionInfo:
        """Follow new, renamed and deleted repositories, and bring those that changed up to date."""
        return _succeeded(self._connections.finish(self.connections([connection])[0].id, sync=True))

    def disconnect(self, connection: str) -> None:
        """Erase a connection's credentials, and its sources with their cited passages."""
        self._connections.delete(self.connections([connection])[0].id)

    def _same_connection(self, kind: HostKind, url: str, org: str, kb: str | None) -> ConnectionInfo | None:
        """The connection that making this one would only repeat."""
        if kind not in get_args(HostKind):
            raise InvalidInput(f"Quoth cannot connect {kind!r}.", "Choose github, gitlab or gitea.")
        wanted = (
            self._connections.knowledge_base_id(kb),
            host_url(kind, url),
            organisation_name(kind, org).lower(),
        )
        for each in self._connections.all():
            if (each.knowledge_base_id, each.url, each.organisation.lower()) == wanted:
                return each
        return None


def _credentials(
    token: str | None, token_env: str | None, app_id: str | None, app_key: str | None
) -> HostCredentials | None:
    if token_env is not None and not (token := os.environ.get(token_env, "").strip()):
        # It is not repeated, as it may be the token itself.
        raise InvalidInput(
            "The variable that should hold the token is not set.",
            "Export it, and give --token-env its name, not its value.",
        )
    if token is None and app_id is None and app_key is None:
        return None
    if bool(app_id) != bool(app_key) or (token and app_id):
        raise InvalidInput(
            "Those credentials do not go together.", "Give --token-env, or --app-id with --app-key."
        )
    return checked(HostCredentials, token=token, app_id=app_id, private_key=app_key)


def _succeeded(connection: ConnectionInfo) -> ConnectionInfo:
    if error := connection.error:
        raise Unavailable(error.message, error.remedy, code=error.code)
    return connection


def _named(known: Sequence[ConnectionInfo], name: str) -> ConnectionInfo:
    found = [each for each in known if each.id == name] or [each for each in known if each.name == name]
    if not found:
        raise NotFound(f"There is no connection {name!r}.", "`quoth connections` lists them.")
    if len(found) > 1:
        ids = ", ".join(each.id for each in found)
        raise Conflict(f"Several connections are called {name!r}.", f"Use an id: {ids}.")
    return found[0]


def _listed(values: Sequence[str] | None) -> list[str] | None:
    """An empty string stands for none, which is how a command empties a list."""
    if values is None:
        return None
    return [value for value in ([values] if isinstance(values, str) else values) if value.strip()]

"""Connections, which this machine and a server are asked for alike."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, get_args

from quoth.base.errors import Conflict, InvalidInput, NotFound, Unavailable
from quoth.knowledge.connections.given import address_of, token_in
from quoth.lib.hosts.protocol import HostKind
from quoth.lib.sites.protocol import SiteKind
from quoth.service.connections.listing import ConnectionInfo
from quoth.service.connections.previewing import Preview
from quoth.service.connections.requests import (
    AnyNewConnection,
    ConnectionChange,
    HostCredentials,
    NewConnection,
    NewSiteConnection,
    Permissions,
    RepositoryChoice,
)
from quoth.service.shapes import checked


class Connections(Protocol):
    """The steps that differ between this machine and a server. A connection is given by its id."""

    def all(self) -> list[ConnectionInfo]: ...

    def knowledge_base_id(self, name: str | None) -> str | None:
        """Of the one named, or else of one's own. None if there is no such one yet."""

    def preview(self, request: AnyNewConnection) -> Preview: ...

    def create(self, kb: str | None, request: AnyNewConnection) -> ConnectionInfo: ...

    def preview_change(self, connection_id: str, change: ConnectionChange) -> Preview: ...

    def change(self, connection_id: str, change: ConnectionChange) -> None: ...

    def finish(self, connection_id: str, *, sync: bool) -> ConnectionInfo:
        """Return once nothing is left to import. With `sync`, the host is asked what has changed."""

    def delete(self, connection_id: str) -> None: ...


class Connecting(Protocol):
    _connections: Connections

    def connect(
        self,
        kind: HostKind | SiteKind,
        url: str,
        org: str | None = None,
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
        readers: Sequence[str] | None = None,
        everyone: bool | None = None,
        embed: bool | None = None,
        on_preview: Callable[[Preview], None] | None = None,
    ) -> ConnectionInfo:
        """Import an organisation's repositories or a site's pages, and return once they are searchable.

        For a site, `include` names spaces, pages or folders. Where it does not say who reads, you do, with `readers`
        (members' e-mail addresses and groups' names) and, with `everyone`, all in the knowledge base.

        If it is connected to that knowledge base already, what is given here is changed, and the rest stays.
        `on_preview` is told first what will be imported. If it raises, nothing is stored or changed.
        """
        steps = self._connections
        globs = {"include": _listed(include), "exclude": _listed(exclude), "topics": _listed(topics)}
        choosing = _given(**globs, forks=forks, archived=archived, discussions=discussions)
        for_site = _given(readers=_listed(readers), everyone=everyone)
        if is_site := kind in get_args(SiteKind):
            for_site |= _given(places=choosing.pop("include", None))
            _refuse(choosing | _given(org=org, app_id=app_id, app_key=app_key), "Git hosts")
        elif kind in get_args(HostKind):
            _refuse(for_site, "sites")
        else:
            kinds = ", ".join((*get_args(HostKind), *get_args(SiteKind)))
            raise InvalidInput(f"Quoth cannot connect {kind!r}.", f"Choose one of {kinds}.")
        credentials = _credentials(kind, token, token_env, app_id, app_key)
        settings = _given(name=name, credentials=credentials, embed=embed) | for_site
        same = self._same_connection(kind, url, org, kb)
        if same is None:
            if credentials is None and kind != "website":
                raise InvalidInput("A new connection needs a token.", "Name its variable with --token-env.")
            settings |= _given(kind=kind, url=url, permissions=permissions)
            request: AnyNewConnection
            if is_site:
                request = checked(NewSiteConnection, **settings)
            else:
                settings |= {"organisation": org, "choice": checked(RepositoryChoice, **choosing)}
                request = checked(NewConnection, **settings)
            if on_preview is not None:
                on_preview(steps.preview(request))
            return _succeeded(steps.finish(steps.create(kb, request).id, sync=False))
        if permissions not in (None, same.permissions):
            raise Conflict(f"{same.name} has other permissions.", "Change them on its page in the web app.")
        if choosing and same.choice:
            settings["choice"] = checked(RepositoryChoice, **same.choice.model_dump() | choosing)
        change = checked(ConnectionChange, **settings)
        if on_preview is not None:
            on_preview(steps.preview_change(same.id, change))
        if settings:
            steps.change(same.id, change)
        return _succeeded(steps.finish(same.id, sync=True))

    def connections(self, names: Sequence[str] | None = None) -> list[ConnectionInfo]:
        """Those of the knowledge bases that one manages, or the ones with these names or ids."""
        known = self._connections.all()
        return known if names is None else [_named(known, name) for name in _listed(names) or ()]

    def sync_connection(self, connection: str) -> ConnectionInfo:
        """Follow new, renamed and deleted repositories or pages, and bring those that changed up to date."""
        return _succeeded(self._connections.finish(self.connections([connection])[0].id, sync=True))

    def disconnect(self, connection: str) -> None:
        """Erase a connection's credentials, and its sources with their cited passages."""
        self._connections.delete(self.connections([connection])[0].id)

    def _same_connection(self, kind: str, url: str, org: str | None, kb: str | None) -> ConnectionInfo | None:
        """The connection that making this one would only repeat."""
        address, organisation = address_of(kind, url, org)
        wanted = (self._connections.knowledge_base_id(kb), address, organisation.lower())
        for each in self._connections.all():
            if (each.knowledge_base_id, each.url, each.organisation.lower()) == wanted:
                return each
        return None


def _given(**options: Any) -> dict[str, Any]:
    return {option: value for option, value in options.items() if value is not None}


def _refuse(options: dict[str, Any], meant_for: str) -> None:
    for option in options:
        flag = {"topics": "topic", "readers": "reader"}.get(option, option).replace("_", "-")
        raise InvalidInput(f"--{flag} is only for {meant_for}.", "Leave it out.")


def _credentials(
    kind: str, token: str | None, token_env: str | None, app_id: str | None, app_key: str | None
) -> HostCredentials | None:
    if token_env is not None and not (token := token_in(token_env, kind)):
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

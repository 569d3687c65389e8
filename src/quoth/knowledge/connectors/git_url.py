"""A Git repository that is fetched from its URL."""

from dataclasses import replace
from pathlib import Path

from quoth.base.evidence import Revision
from quoth.knowledge.connectors import allowances, connected
from quoth.knowledge.connectors.protocol import Connector, PublicKind, Sync
from quoth.knowledge.connectors.repositories import fetch_head, prepare_store, revision_at
from quoth.lib.git.permalinks import pages_of
from quoth.lib.git.remote import Remote
from quoth.lib.git.server_remote import Address, ServerRemote
from quoth.platform.store.tables.sources import Source


class GitUrlConnector(Connector):
    kind = "mirror"
    public_kind: PublicKind = "git"
    has_history = True
    follows_branch = True

    def read(self, sync: Sync) -> Revision:
        prepare_store(sync)
        if sync.source.connection_id is not None:
            with connected.repository_of(sync) as (host, _):
                sync = replace(sync, credentials=host.git_credentials())
        if not sync.source.is_hosted:
            remote = Remote(sync.source.location, sync.credentials, sync.source.host_kind)
            return revision_at(fetch_head(sync, remote))
        with sync.stored.scratch_folder() as scratch:
            return revision_at(fetch_head(sync, _server_remote(sync, scratch)))

    def permalink(
        self, source: Source, revision_id: str, path: str | None = None, lines: tuple[int, int] | None = None
    ) -> str | None:
        pages = pages_of(source.location, source.host_kind, source.web_url)
        inside = None if path is None else "/".join(filter(None, (source.subfolder, path)))
        return pages.link(revision_id, inside, lines) if pages else None


def _server_remote(sync: Sync, scratch: Path) -> ServerRemote:
    """For a source that was added over HTTP: only where allowed, and with none of this machine's own access."""
    url, settings = sync.source.location, sync.settings
    checked = allowances.check_host(
        Address.of(url), allowances.allowed_for(sync.database, "host", sync.source)
    )
    network, kind = connected.network_of(settings), sync.source.host_kind
    return ServerRemote(url, sync.credentials, kind, network=network, checked=checked, scratch=scratch)


GIT_URL = GitUrlConnector()

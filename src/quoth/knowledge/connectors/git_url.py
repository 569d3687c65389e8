"""A Git repository that is fetched from its URL."""

import re
from pathlib import Path
from urllib.parse import quote

from quoth.base.evidence import Revision
from quoth.knowledge.connectors import allowances
from quoth.knowledge.connectors.protocol import Connector, PublicKind, Sync
from quoth.knowledge.connectors.repositories import fetch_head, prepare_store, revision_at
from quoth.lib.git.remote import Remote
from quoth.lib.git.server_remote import Address, Network, ServerRemote
from quoth.platform.store.tables.sources import Source

_ADDRESS = re.compile(
    r"(?:(?P<web_scheme>https?)://|ssh://(?:[^@/]+@)?|[^@/:]+@)"
    r"(?P<host>[^/:]+)(?P<port>:\d+)?[/:](?P<repository>.+?)(?:\.git)?"
)


class GitUrlConnector(Connector):
    kind = "mirror"
    public_kind: PublicKind = "git"
    has_history = True
    follows_branch = True

    def read(self, sync: Sync) -> Revision:
        prepare_store(sync)
        if not sync.source.is_hosted:
            return revision_at(fetch_head(sync, Remote(sync.source.location, sync.credentials)))
        with sync.stored.scratch_folder() as scratch:
            return revision_at(fetch_head(sync, _server_remote(sync, scratch)))

    def permalink(
        self, source: Source, revision_id: str, path: str | None = None, lines: tuple[int, int] | None = None
    ) -> str | None:
        """The page on GitHub or GitLab, which are known by their host names."""
        address = _ADDRESS.fullmatch(source.location)
        if address is None:
            return None
        labels = address["host"].lower().split(".")
        is_github = "github" in labels or labels[-2:] == ["ghe", "com"]
        if not is_github and "gitlab" not in labels:
            return None
        pages = _web_address(address) if is_github else f"{_web_address(address)}/-"
        if path is None:
            return f"{pages}/commit/{revision_id}"
        inside = "/".join(filter(None, (source.subfolder, path)))
        page = f"{pages}/blob/{revision_id}/{quote(inside)}"
        if lines is None:
            return page
        first, last = lines
        # Rendered files such as Markdown show lines only in their plain view.
        from_first = f"{page}?plain=1#L{first}"
        if last == first:
            return from_first
        return f"{from_first}-L{last}" if is_github else f"{from_first}-{last}"


def _server_remote(sync: Sync, scratch: Path) -> ServerRemote:
    """For a source that was added over HTTP: only where allowed, and with none of this machine's own access."""
    url, settings = sync.source.location, sync.settings
    checked = allowances.check_host(
        Address.of(url), allowances.allowed_for(sync.database, "host", sync.source)
    )
    proxy = settings.git_proxy.get_secret_value() if settings.git_proxy else None
    network = Network(proxy, settings.git_no_proxy, settings.git_ca_file, settings.ssh_known_hosts)
    return ServerRemote(url, sync.credentials, network=network, checked=checked, scratch=scratch)


def _web_address(address: re.Match[str]) -> str:
    repository = address["repository"].strip("/")
    if address["web_scheme"]:
        return f"{address['web_scheme']}://{address['host']}{address['port'] or ''}/{repository}"
    # An SSH port says nothing about where the web pages are.
    return f"https://{address['host']}/{repository}"


GIT_URL = GitUrlConnector()

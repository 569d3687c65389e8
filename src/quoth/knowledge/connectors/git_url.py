"""A Git repository that is fetched from its URL."""

import re
from urllib.parse import quote

from quoth.knowledge.connectors.protocol import Connector, PublicKind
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


def _web_address(address: re.Match[str]) -> str:
    repository = address["repository"].strip("/")
    if address["web_scheme"]:
        return f"{address['web_scheme']}://{address['host']}{address['port'] or ''}/{repository}"
    # An SSH port says nothing about where the web pages are.
    return f"https://{address['host']}/{repository}"


GIT_URL = GitUrlConnector()

"""Links to a commit, a file or some lines, on the web pages of a repository's host."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple
from urllib.parse import quote, unquote

from quoth.lib.git.addresses import Parts, parts_of

# `gitea` is Forgejo's too. `bitbucket` is the hosted service, and `bitbucket-dc` is Data Center.
HostKind = Literal["github", "gitlab", "gitea", "bitbucket", "bitbucket-dc", "azure"]


class _Shapes(NamedTuple):
    """What follows the repository's address for a commit or a file, and what follows a file's for its lines."""

    commit: str
    file: str
    line: str
    lines: str


# Azure DevOps selects from one position to another, so whole lines end at the start of the next.
_AZURE_LINES = "&line={first}&lineEnd={after}&lineStartColumn=1&lineEndColumn=1&lineStyle=plain&_a=contents"
# Rendered files such as Markdown show lines only in their plain view, which the queries ask for.
_SHAPES = {
    "github": _Shapes("/commit/{id}", "/blob/{id}/{path}", "?plain=1#L{first}", "?plain=1#L{first}-L{last}"),
    "gitlab": _Shapes(
        "/-/commit/{id}", "/-/blob/{id}/{path}", "?plain=1#L{first}", "?plain=1#L{first}-{last}"
    ),
    "gitea": _Shapes(
        "/commit/{id}",
        "/src/commit/{id}/{path}",
        "?display=source#L{first}",
        "?display=source#L{first}-L{last}",
    ),
    "bitbucket": _Shapes("/commits/{id}", "/src/{id}/{path}", "#lines-{first}", "#lines-{first}:{last}"),
    "bitbucket-dc": _Shapes("/commits/{id}", "/browse/{path}?at={id}", "#{first}", "#{first}-{last}"),
    "azure": _Shapes("/commit/{id}", "?path=/{path}&version=GC{id}", _AZURE_LINES, _AZURE_LINES),
}
_BITBUCKET_SSH_PORT = 7999
# The hosted services' names for SSH on port 443.
_WEB_HOSTS = {
    "ssh.github.com": "github.com",
    "altssh.gitlab.com": "gitlab.com",
    "altssh.bitbucket.org": "bitbucket.org",
}


@dataclass(frozen=True, slots=True)
class Pages:
    """A repository's pages: the kind of its host, and the address of its front page."""

    kind: str
    url: str

    def link(self, commit: str, path: str | None = None, lines: tuple[int, int] | None = None) -> str:
        shapes, front = _SHAPES[self.kind], self.url.rstrip("/")
        if path is None:
            return front + shapes.commit.format(id=commit)
        page = front + shapes.file.format(id=commit, path=quote(path))
        if lines is None:
            return page
        first, last = lines
        return page + (shapes.line if first == last else shapes.lines).format(
            first=first, last=last, after=last + 1
        )


def pages_of(git_url: str, kind: str | None = None, web_url: str | None = None) -> Pages | None:
    """Where a repository's pages are. What is not given is worked out from its address, if that says enough."""
    parts = parts_of(web_url or git_url)
    if parts is None or (kind := kind or _kind_of(parts)) is None:
        return None
    return Pages(kind, web_url or _front_page(parts, kind))


def kind_of(git_url: str) -> HostKind | None:
    """The kind of host, if an address tells."""
    parts = parts_of(git_url)
    return _kind_of(parts) if parts else None


def _kind_of(parts: Parts) -> HostKind | None:
    words, path = set(re.split(r"[.-]", parts.host)), f"/{parts.path}"
    if "/_git/" in path or parts.host.endswith(("dev.azure.com", ".visualstudio.com")):
        return "azure"
    if _WEB_HOSTS.get(parts.host, parts.host) == "bitbucket.org":
        return "bitbucket"
    if "github" in words or parts.host.endswith(".ghe.com"):
        return "github"
    if "gitlab" in words:
        return "gitlab"
    if words & {"gitea", "forgejo", "codeberg"}:
        return "gitea"
    if "bitbucket" in words or parts.port == _BITBUCKET_SSH_PORT or re.search(r"/scm/[^/]+/[^/]+$", path):
        return "bitbucket-dc"
    return None


def _front_page(parts: Parts, kind: str) -> str:
    # An SSH port says nothing about where the web pages are.
    is_web = parts.protocol in ("http", "https")
    site = (
        f"{parts.protocol}://{parts.server}"
        if is_web
        else f"https://{_WEB_HOSTS.get(parts.host, parts.host)}"
    )
    path = quote(unquote(parts.path))
    if kind == "azure" and not is_web and (ssh := re.fullmatch(r"v3/([^/]+/[^/]+)/([^/]+)", path)):
        return f"https://dev.azure.com/{ssh[1]}/_git/{ssh[2]}"
    if kind == "bitbucket-dc" and (clone := re.fullmatch(r"(?:(.+/)?scm/)?([^/]+)/([^/]+)", path)):
        context, owner, name = clone.groups("")
        project = f"users/{owner[1:]}" if owner.startswith("~") else f"projects/{owner.upper()}"
        return f"{site}/{context}{project}/repos/{name}"
    return f"{site}/{path}"

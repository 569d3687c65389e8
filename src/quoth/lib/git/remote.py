"""A repository to fetch from: its address, its credentials, and what its refusals mean."""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from quoth.base.errors import InvalidInput, Unavailable
from quoth.lib.git import tokens
from quoth.lib.git.permalinks import kind_of
from quoth.lib.git.process import owner_environment

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*)://")
# Two or more letters before the colon, so that C:\repo is a path.
_SCP_LIKE = re.compile(r"(?:[^@/\s]+@)?(?:[\w][\w.-]+|\[[0-9a-fA-F:]+\]):(?!:).+")
_PROTOCOLS = ("https", "http", "ssh", "git", "file")

_REFUSALS = (
    (
        r"authentication failed|could not read (username|password)|permission denied \(|error: 40[13]",
        "git_denied",
        "The repository at {} refused the credentials, or needs some.",
        "Check the token or SSH key; `git ls-remote` with this address should work in your shell.",
    ),
    (
        r"host key verification failed",
        "git_host_key",
        "The SSH host key of {} is unknown or has changed.",
        "Connect once with ssh, check the key and accept it.",
    ),
    (
        r"operation too slow|timed out after|connection timeout",
        "git_timeout",
        "The host of {} does not answer.",
        "Try again later; for a slow remote, raise QUOTH_GIT_TIMEOUT_SECONDS.",
    ),
    (
        r"certificate|\bssl\b|\btls\b|gnutls",
        "git_certificate",
        "No trusted, secure connection could be made to {}.",
        "If the server uses an internal CA, set Git's http.sslCAInfo.",
    ),
    (
        r"could not resolve|unable to look up|failed to connect|unable to connect|connection (refused|timed out)",
        "git_unreachable",
        "The host of {} cannot be reached.",
        "Check the address, your network and your proxy.",
    ),
    (
        r"error: (429|50[234])",
        "git_busy",
        "The host of {} is too busy, or is down for now.",
        "Try again later.",
    ),
    (
        r"error: 30\d",
        "git_moved",
        "The repository at {} has moved, and credentials are not sent on to a new address.",
        "Give the address that it has now; it may need to end in .git.",
    ),
    (
        r"dubious ownership",
        "git_ownership",
        "{} belongs to another user, so Git does not trust it.",
        "If you do, add it to Git's safe.directory setting.",
    ),
    (
        r"not found|not appear to be a git repo|not a git repo|not valid: is this a git|not exported",
        "git_not_found",
        "There is no Git repository at {}, or it is private.",
        "Check the address and your access to it.",
    ),
    (
        r"lazy fetching disabled|promisor remote",
        "git_partial",
        "{} is a partial clone that lacks some files of its current commit.",
        "Add the repository by its URL instead.",
    ),
    (r"no space left", "disk_full", "The disk filled up while fetching {}.", "Free some space."),
)


def is_url(text: str) -> bool:
    return bool(_SCHEME.match(text) or _SCP_LIKE.fullmatch(text))


@dataclass(frozen=True, slots=True)
class Remote:
    """A repository's address. `url` is safe to store and show; its secret is in `credentials`, as "user:password"."""

    url: str
    credentials: str | None = field(default=None, repr=False)
    # For a host whose address does not tell.
    host_kind: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Remote":
        unusable = InvalidInput(
            "That is not a Git address that Quoth can use.",
            "Give one like https://host/team/repo.git or git@host:team/repo.git.",
        )
        scheme = _SCHEME.match(text)
        if not is_url(text) or not text.isprintable() or (scheme and scheme[1].lower() not in _PROTOCOLS):
            raise unusable
        if scheme is None or scheme[1].lower() not in ("http", "https"):
            # A password here would be stored and shown; "user:token@host/path" has lost its https://.
            if re.match(r"[^/]*//[^/@]*:[^/@]*@" if scheme else r"[^/@]*:/?[^/@]+@", text):
                raise unusable
            return cls(text.rstrip("/"))
        try:
            parts = urlsplit(text)
            _ = parts.port
        except ValueError:
            raise unusable from None
        if not parts.hostname or parts.query:
            raise unusable
        login, _, host = parts.netloc.rpartition("@")
        user, colon, password = login.partition(":")
        url = parts._replace(netloc=host, fragment="").geturl().rstrip("/")
        return cls(url, f"{unquote(user)}{colon}{unquote(password)}" if login else None)

    def environment(self) -> dict[str, str]:
        config: dict[str, str] = {}
        if self.credentials is not None:
            # A name with no password is a token, or a hint for the user's credential helper.
            user, _, password = self.credentials.partition(":")
            config |= {f"credential.{self.url}.username": user, "http.followRedirects": "false"}
            if password or len(user) >= 20:
                config |= self._authorization()
        # More than the address's own protocol, since the user's insteadOf rules may rewrite it.
        return owner_environment(config) | {"GIT_ALLOW_PROTOCOL": ":".join(_PROTOCOLS)}

    def _authorization(self) -> dict[str, str]:
        """Git's setting that sends the credentials, to this address alone."""
        kind = self.host_kind or kind_of(self.url)
        if self.credentials is None or tokens.is_user_name(self.credentials, kind):
            return {}
        return {f"http.{self.url}.extraHeader": tokens.authorization(self.credentials, kind)}

    def explain(self, complaint: str) -> Unavailable:
        # The address itself may hold any of the words that are looked for.
        complaint = re.sub(r"'[^'\n]*'", "", complaint)
        for pattern, code, message, remedy in _REFUSALS:
            if re.search(pattern, complaint, re.IGNORECASE):
                return Unavailable(message.format(self.url), remedy, code=code)
        return Unavailable(
            f"Git could not fetch {self.url}.",
            "`git clone` with this address will show why.",
            code="git_fetch_failed",
        )

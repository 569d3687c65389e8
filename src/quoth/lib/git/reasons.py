"""Git's own words on a failure, made fit to show."""

import base64
import re
from urllib.parse import quote

from quoth.lib.git.tokens import ANY_USER

MAX_CHARACTERS = 400

_LOGIN = re.compile(r"(?<=://)[^/\s]*@")
_QUERY = re.compile(r"(://[^\s?']*)\?[^\s']*")
_LOCAL_PATH = re.compile(r"""(?<![^\s'"(=])(?:/|[A-Za-z]:[\\/])[^\s'"]+""")
_REASON = re.compile(r"(?:(?:fatal|error|remote|ssh): *)+(.+)|(.*(?:denied|failed).*)", re.IGNORECASE)


def reason_in(complaint: str, credentials: str | None) -> str:
    """What Git and the remote gave as the cause, on one line, without credentials or this machine's paths."""
    for secret in _spellings(credentials):
        # Only as a whole word, or a short name would be cut out of every word that holds it.
        whole = re.escape(secret) if len(secret) >= 8 else rf"(?<!\w){re.escape(secret)}(?!\w)"
        complaint = re.sub(whole, "***", complaint)
    # A remote chooses how much it says.
    complaint = complaint[: 20 * MAX_CHARACTERS]
    complaint = _LOCAL_PATH.sub("…", _QUERY.sub(r"\1", _LOGIN.sub("", complaint)))
    found = (_REASON.fullmatch(line.strip()) for line in complaint.splitlines())
    said = "; ".join(dict.fromkeys((match[1] or match[2]).rstrip(".") for match in found if match))
    return "".join(filter(str.isprintable, said))[:MAX_CHARACTERS]


def _spellings(credentials: str | None) -> list[str]:
    """Each way in which credentials may be repeated back, the longest first."""
    if not credentials:
        return []
    user, _, password = credentials.partition(":")
    basic = base64.b64encode(f"{user}:{password}".encode()).decode()
    spellings = {basic, user, password, quote(user, safe=""), quote(password, safe="")}
    return sorted(spellings - {"", ANY_USER}, key=len, reverse=True)

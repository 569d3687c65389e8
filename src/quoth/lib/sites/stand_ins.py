"""The one address at which a mock may stand in for a service whose own address is fixed.

It is on this machine and has a path that nothing else has, so no slip in pasting sends a token to it.
"""

import re

STAND_IN = r"http://127\.0\.0\.1:\d{1,5}/stand-in"


def stand_in_of(url: str) -> str | None:
    """The mock's address, if `url` lies below one."""
    found = re.match(rf"{STAND_IN}(?=[/?#]|$)", url)
    return found[0] if found else None

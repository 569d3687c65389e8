"""Base URLs, as people type and paste them."""

import re
from ipaddress import ip_address
from urllib.parse import urlsplit

from quoth.base.errors import InvalidInput


def check_base_url(url: str, base_path: str = "") -> str:
    """Without a pasted endpoint's name, and with `base_path` if it was left out."""
    url = url.strip()
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not url.isascii() or not url.isprintable() or set(url) & set(" ?#"):
        raise InvalidInput("The base URL is missing or malformed.", "Give one like http://localhost:8000/v1.")
    if "@" in parts.netloc:
        raise InvalidInput("The base URL must not hold a password.", "Use --key-env.")
    endpoint = r"/(chat/completions|responses|messages|embeddings|rerank|publishers/anthropic(/.*)?)$"
    path = re.sub(endpoint, "", parts.path.rstrip("/"))
    if not path.endswith("/v1") and base_path:
        path = base_path if base_path.startswith(path) else path + base_path
    return f"{parts.scheme}://{parts.netloc}{path}"


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False

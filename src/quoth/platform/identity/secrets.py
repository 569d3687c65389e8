"""Bearer secrets: 256 random bits, shown once and stored as a hash."""

import hashlib
import hmac
import secrets


def new_secret(prefix: str = "") -> str:
    return prefix + secrets.token_urlsafe(32)


def fingerprint(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def derived(secret: str, purpose: str) -> str:
    """A value that only the secret's holder can know, and that gives the secret away to nobody."""
    return hmac.new(secret.encode(), purpose.encode(), hashlib.sha256).hexdigest()

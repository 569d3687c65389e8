"""Argon2id hashing. It is slow on purpose, so never call it inside a transaction."""

import threading
import unicodedata
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from quoth.base.errors import InvalidInput

MIN_LENGTH = 10
MAX_LENGTH = 1000

_hasher = PasswordHasher()
# Each hash takes 64 MB, so a burst of sign-ins queues instead of exhausting memory.
_slots = threading.Semaphore(2)


def hash_password(password: str) -> str:
    if not MIN_LENGTH <= len(password) <= MAX_LENGTH:
        raise InvalidInput(
            f"A password needs at least {MIN_LENGTH} characters.", "A few words together work well."
        )
    with _slots:
        return _hasher.hash(_normal(password))


def matches(stored: str | None, password: str) -> bool:
    """Takes as long for a missing account as for a wrong password."""
    try:
        with _slots:
            _hasher.verify(stored or _decoy(), _normal(password))
    except VerificationError:
        return False
    return stored is not None


@cache
def _decoy() -> str:
    return _hasher.hash("")


def _normal(password: str) -> str:
    # The same password, typed on another keyboard, can be other code points.
    return unicodedata.normalize("NFKC", password)

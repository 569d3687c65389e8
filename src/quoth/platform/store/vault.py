"""Secrets at rest, under a key that stays out of the database."""

from pathlib import Path
from typing import TYPE_CHECKING

from quoth.base.errors import Unavailable
from quoth.base.files import write_atomically

if TYPE_CHECKING:
    from cryptography.fernet import Fernet


class Vault:
    def __init__(self, home: Path) -> None:
        self._key_file = home / "secret.key"

    def seal(self, secret: str) -> str:
        return self._cipher().encrypt(secret.encode()).decode()

    def unseal(self, sealed: str) -> str:
        from cryptography.fernet import InvalidToken

        try:
            return self._cipher().decrypt(sealed).decode()
        except InvalidToken:
            raise Unavailable(
                "A stored credential does not open with this data folder's secret.key.",
                "Restore that file, or give the credential again.",
            ) from None

    def _cipher(self) -> "Fernet":
        from cryptography.fernet import Fernet
        from filelock import FileLock

        if not self._key_file.exists():
            with FileLock(self._key_file.with_suffix(".lock")):
                if not self._key_file.exists():
                    write_atomically(self._key_file, Fernet.generate_key())
        return Fernet(self._key_file.read_bytes())

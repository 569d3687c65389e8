"""Backups in the age format, which the `age` and `rage` programs open too.

The library reads one file and writes another to the end, so it runs in a thread, at the far end of a pipe.
"""

import io
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import pyrage

from quoth.base.errors import InvalidInput
from quoth.platform.backup.archive import damaged

_BEGINNINGS = (b"age-encryption.org/", b"-----BEGIN AGE")


@contextmanager
def encrypting(output: IO[bytes], recipients: Sequence[str]) -> Iterator[IO[bytes]]:
    """A file whose bytes reach `output` encrypted to these public keys, or as they are if there are none."""
    if not recipients:
        yield output
        return
    keys = [parse_recipient(each) for each in recipients]
    reader, writer = _pipe()
    sink = _Sink(output)

    def encrypt() -> None:
        with reader:
            pyrage.encrypt_io(reader, sink, keys)

    with ThreadPoolExecutor(1) as pool:
        encrypted = pool.submit(encrypt)
        try:
            with writer:
                yield writer
            encrypted.result()
        finally:
            if sink.error is not None:
                raise sink.error


@contextmanager
def decrypting(file: io.BufferedReader, identity_file: Path | None) -> Iterator[IO[bytes]]:
    """A backup's own bytes, whether or not it is encrypted."""
    # A pipe may have delivered only part of the beginning.
    start = file.peek(1)
    if not (start and any(each.startswith(start[: len(each)]) for each in _BEGINNINGS)):
        yield file
        return
    identities = _identities(identity_file)
    reader, writer = _pipe()

    def decrypt() -> None:
        with writer:
            pyrage.decrypt_io(file, writer, identities)

    with ThreadPoolExecutor(1) as pool, reader:
        decrypted = pool.submit(decrypt)
        # Later damage ends the stream early, which the archive's own checks find.
        if not reader.peek(1) and (error := decrypted.exception()):
            if "No matching keys" in str(error):
                raise InvalidInput(
                    f"No key in {identity_file} opens this backup.", "Give one that it was encrypted to."
                )
            raise damaged("it cannot be decrypted")
        yield reader


def parse_recipient(text: str) -> Any:
    try:
        return (pyrage.ssh if text.startswith("ssh-") else pyrage.x25519).Recipient.from_str(text)
    except pyrage.RecipientError:
        # Not repeated, as it may be a private key given by mistake.
        raise InvalidInput(
            "A backup's recipient is not a public key.", "Give one that starts with age1 or ssh-ed25519."
        ) from None


def _identities(file: Path | None) -> list[Any]:
    if file is None:
        raise InvalidInput("This backup is encrypted.", "Give the file of its private key with --identity.")
    try:
        content = file.expanduser().read_bytes()
        if b"PRIVATE KEY-----" in content:
            return [pyrage.ssh.Identity.from_buffer(content)]
        lines = map(str.strip, content.decode("utf-8-sig").splitlines())
        return [pyrage.x25519.Identity.from_str(line) for line in lines if line and not line.startswith("#")]
    except OSError as error:
        raise InvalidInput(f"{file} cannot be read: {error.strerror}.", "Check the path.") from None
    except (pyrage.IdentityError, UnicodeDecodeError):
        raise InvalidInput(
            f"{file} is not a private key that Quoth can use.",
            "Give a file from `age-keygen`, or an SSH key with no passphrase.",
        ) from None


def _pipe() -> tuple[io.BufferedReader, io.BufferedWriter]:
    read_end, write_end = os.pipe()
    return os.fdopen(read_end, "rb"), os.fdopen(write_end, "wb")


class _Sink:
    """Remembers why a write failed. The library loses the reason, and may overlook a failure at the very end."""

    def __init__(self, output: IO[bytes]) -> None:
        self._output = output
        self.error: OSError | None = None

    def write(self, data: bytes) -> int:
        try:
            return self._output.write(data)
        except OSError as error:
            self.error = error
            raise

    def flush(self) -> None:
        """Whoever owns the file flushes it."""

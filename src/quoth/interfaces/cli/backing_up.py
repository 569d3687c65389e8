"""`quoth backup` and `quoth restore`."""

import os
import stat
import sys
from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated

import typer

from quoth.base.errors import InvalidInput, NotFound
from quoth.interfaces.cli.terminal import err, local_home, say, showing_progress

STREAM = "-"


def backup(
    file: Annotated[str, typer.Argument(help="Such as quoth.tar.gz, or - for standard output.")],
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    recipient: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY", help="Encrypt it with age, to this age or SSH public key; repeatable."),
    ] = None,
) -> None:
    """Write the database, the files and the secret key to one private file. A server may keep running."""
    from quoth.app import App
    from quoth.service.backup.saving import require_data_folder, save, save_to

    home = local_home()
    require_data_folder(home)
    if file == STREAM and sys.stdout.isatty():
        raise InvalidInput(
            "A backup cannot be written to a terminal.", "Name a file, or pipe it to a program."
        )
    with showing_progress() as progress, closing(App(home)) as app:
        if file == STREAM:
            _make_private(sys.stdout.fileno())
            saved = save(app, sys.stdout.buffer, progress, recipients=recipient or ())
            sys.stdout.buffer.flush()
        else:
            saved = save_to(app, Path(file), progress, replace=force, recipients=recipient or ())
    for source_id, name in saved.damaged.items():
        lost = f"The data folder had lost part of {name} ({source_id}), and the backup holds what is left."
        say(f"{lost} `quoth doctor` says more.", "yellow", err)
    say(f"Backed up {_sources(saved.sources)} and {saved.rows:,} rows. Keep it private.", console=err)


def restore(
    file: Annotated[str, typer.Argument(help="A backup, or - for standard input.")],
    index: Annotated[bool, typer.Option(help="Rebuild the indexes now, or leave that to the server.")] = True,
    keep_tokens: Annotated[
        bool,
        typer.Option(
            "--keep-tokens", help="Keep sign-ins, tokens and links. Only if none was revoked since."
        ),
    ] = False,
    identity: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The private key of an encrypted backup.")
    ] = None,
) -> None:
    """Restore a backup into an empty data folder, and into QUOTH_DATABASE_URL's database if that is set."""
    from quoth.app import App
    from quoth.platform.backup.encryption import decrypting
    from quoth.service.backup import restoring

    home = local_home()
    if file != STREAM and not Path(file).expanduser().exists():
        raise NotFound(f"There is no file {file}.", "Give the file that `quoth backup` wrote.")
    with (
        showing_progress() as progress,
        os.fdopen(sys.stdin.fileno(), "rb", closefd=False)
        if file == STREAM
        else Path(file).expanduser().open("rb") as stored,
        decrypting(stored, identity) as content,
    ):
        restored = restoring.restore(content, home, progress, keep_tokens=keep_tokens)
    say(f"Restored the backup of {restored.created_at}, with {_sources(restored.sources)}, into {home}.")
    if not keep_tokens:
        say("Sign-ins, API and SCIM tokens, invitations, and password and share links have ended.")
    if restored.interrupted_turns:
        say(f"Questions that were still being answered, and can be retried: {restored.interrupted_turns:,}.")
    if restored.has_unused_settings:
        say(f"The backup's settings are not in use. They are in {restoring.UNUSED_SETTINGS}.", "yellow", err)
    with showing_progress() as progress, closing(App(home)) as app:
        if index:
            restoring.rebuild(app, progress)


def _sources(count: int) -> str:
    return "1 source" if count == 1 else f"{count:,} sources"


def _make_private(handle: int) -> None:
    """A shell's `>` creates a file that everyone may read. One that is someone else's stays as they made it."""
    if sys.platform != "win32" and stat.S_ISREG(os.fstat(handle).st_mode):
        with suppress(OSError):
            os.fchmod(handle, 0o600)

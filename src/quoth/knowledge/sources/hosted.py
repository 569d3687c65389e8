"""Sources that members add over HTTP, which get nothing of the machine's own access."""

from dataclasses import replace
from pathlib import Path

from sqlalchemy.orm import Session

from quoth.base.errors import Conflict, InvalidInput, NotFound
from quoth.base.names import tidy_name
from quoth.knowledge.connectors import allowances
from quoth.knowledge.connectors.folder import FOLDER
from quoth.knowledge.connectors.git_url import GIT_URL
from quoth.knowledge.sources import work
from quoth.knowledge.sources.origins import Origin, find_origin
from quoth.lib.git.permalinks import kind_of
from quoth.lib.git.remote import Remote
from quoth.lib.git.server_remote import Address
from quoth.lib.git.tokens import is_user_name
from quoth.platform.jobs import queue
from quoth.platform.store.database import Database
from quoth.platform.store.tables.sources import Source
from quoth.platform.store.vault import Vault


def git_origin(
    database: Database, home: Path, organisation_id: str, url: str, subfolder: str, credentials: str | None
) -> Origin:
    """A Git URL, if its host is public or listed for the organisation."""
    # Checked before `find_origin` may look at the disk, as it does for anything that is not a URL.
    address = Address.of(Remote.parse(url.strip()).url)
    origin = find_origin(url, home, subfolder)
    if origin.kind != GIT_URL.kind:
        raise InvalidInput("That is not a Git URL.", "Give one like https://host/team/repo.git.")
    if credentials or is_user_name(origin.credentials or "", kind_of(origin.location)):
        origin = replace(origin, credentials=credentials)
    allowances.check_host(address, _listed(database, "host", organisation_id))
    return origin


def check_credentials(url: str, credentials: str | None) -> None:
    is_key = credentials is not None and "PRIVATE KEY-----" in credentials
    if (Address.of(url).protocol == "ssh") != is_key:
        raise InvalidInput(
            "An SSH address needs a private key, and an HTTP one takes a token instead.",
            "For SSH, give a read-only deploy key that has no passphrase.",
        )


def require_added_here(source: Source) -> None:
    """One that was added at the command line is fetched with the machine's own access, which is not for members."""
    if source.connection_id is not None:
        raise Conflict(
            f"{source.name} has the address and credentials of its connection.", "Change them there."
        )
    if source.kind != GIT_URL.kind or not source.is_hosted:
        raise Conflict(
            "Only a Git URL that was added here has its address and credentials set here.",
            "Use `quoth add` or `quoth sync --url` on the server.",
        )


def replace_credentials(
    db: Session, vault: Vault, source: Source, credentials: str | None, given_by: str
) -> None:
    require_added_here(source)
    check_credentials(source.location, credentials)
    source.sealed_credentials = vault.seal(credentials) if credentials else None
    source.credentials_by = given_by if credentials else None
    queue.enqueue(db, work.sync(source.id))


def folder_origin(database: Database, home: Path, organisation_id: str, path: str) -> Origin:
    """A listed folder of the server.

    It is never read as a repository: one that others can write to could make Git run their programs.
    """
    folder = allowances.check_folder(path, _listed(database, "folder", organisation_id), home)
    try:
        is_folder = folder.is_dir()
    except OSError:
        is_folder = False
    if not is_folder:
        raise NotFound("There is no such folder.", "Check the path.")
    return Origin(FOLDER.kind, str(folder), tidy_name(folder.name)[:80] or "folder")


def _listed(database: Database, kind: allowances.Kind, organisation_id: str) -> list[str]:
    with database.read() as db:
        return allowances.allowed(db, kind, organisation_id)

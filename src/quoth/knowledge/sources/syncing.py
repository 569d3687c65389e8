"""The sync job: read a source as it is now, and publish that revision."""

import os
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.base.cancellation import Canceled, DeadlineExceeded
from quoth.base.errors import Unavailable, explained
from quoth.base.evidence import Revision
from quoth.base.progress import Step
from quoth.base.settings import Settings
from quoth.knowledge.sources import derived, hosted, work
from quoth.knowledge.sources.commits import take_commit
from quoth.knowledge.sources.folders import take_folder
from quoth.knowledge.sources.manifest import Manifest
from quoth.knowledge.sources.manifest_builder import ManifestBuilder
from quoth.knowledge.sources.rechecks import queue_recheck
from quoth.knowledge.sources.storage import SourceFiles, Storage
from quoth.knowledge.sources.triggers import record_sync
from quoth.knowledge.sources.uncommitted import snapshot_changes
from quoth.knowledge.sources.uploads import take_uploads
from quoth.lib.git.checkout import Checkout, find_checkout
from quoth.lib.git.fetching import fetch
from quoth.lib.git.remote import Remote
from quoth.platform.jobs import kinds, queue
from quoth.platform.jobs.lease import Lease
from quoth.platform.store.database import Database
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.sources import Source, Upload
from quoth.platform.store.vault import Vault

ERASED_WITHIN = timedelta(hours=24)
NO_COMMIT = "0" * 40


class Syncing:
    def __init__(self, database: Database, storage: Storage, vault: Vault, settings: Settings) -> None:
        self._database = database
        self._storage = storage
        self._vault = vault
        self._settings = settings

    def run(self, lease: Lease) -> None:
        with lease.fenced() as db:
            source = db.get_one(Source, lease.subject)
            uploads = db.scalars(select(Upload).filter_by(source_id=source.id)).all()
            # Queued first, for what this run (or the earlier, unfinished one) writes but never publishes.
            if lease.kind == kinds.SYNC or lease.token > 1:
                queue.enqueue(db, work.tidy(source.id))
        source_files = self._storage.files_of(source.id, source.kind)
        previous = _previous_manifest(source_files, source)
        builder = ManifestBuilder(
            source_files, source.excludes, previous, lease.report, retry=lease.kind == kinds.SYNC
        )
        try:
            if source_files.is_git:
                manifest = self._read_repository(lease, source, source_files, builder, previous)
            elif source.kind == "uploads":
                take_uploads(builder, source_files, uploads)
                manifest = builder.manifest(builder.documents_revision())
            else:
                folder = self._folder(source)
                manifest = builder.manifest(
                    take_folder(builder, source_files, folder, self._storage.home, previous)
                )
            name = source.manifest
            if manifest != previous:
                name = source_files.save_manifest(manifest)
                source_files.flush_originals(manifest, previous)
        except (Canceled, DeadlineExceeded):
            raise
        except Exception as error:
            with lease.fenced() as db:
                record_sync(db, db.get_one(Source, source.id), str(explained(error)))
            raise
        with lease.fenced() as db:
            current = db.get_one(Source, source.id)
            if _view(current) != _view(source):
                # Whoever changed them has asked for another sync, and this one's view must not be shown.
                queue.enqueue(db, work.tidy(source.id))
                return
            current.synced_at = now()
            record_sync(db, current, None)
            # A full sync may have moved another branch, or a tag, that was cited.
            if name != current.manifest or lease.kind == kinds.SYNC:
                queue_recheck(db, source.id)
            if name == current.manifest:
                return
            current.revision, current.manifest = asdict(manifest.revision), name
            current.file_count = len(manifest.keys)
            if previous is not None and not source_files.is_git:
                _erase_dropped(db, current, previous, manifest, promptly=lease.kind == kinds.SYNC)
            elif source.manifest is not None and not source_files.is_git:
                # With the earlier manifest lost, anything may have been deleted.
                work.schedule_erasure(db, current, now())
            derived.follow(db, current, manifest, is_git=source_files.is_git)
            queue.enqueue(db, work.index(source.id))
            queue.enqueue(db, work.tidy(source.id))

    def _read_repository(
        self,
        lease: Lease,
        source: Source,
        source_files: SourceFiles,
        builder: ManifestBuilder,
        previous: Manifest | None,
    ) -> Manifest:
        lease.report(Step("fetching", source.name))
        store = source_files.git
        store.clear_locks()
        checkout = _open_checkout(source) if source.kind == "checkout" else None
        commit, branch = None, checkout.branch() if checkout else None
        # A checkout on a branch without commits shows nothing of its other branches.
        if checkout is None or checkout.has_commits() or checkout.is_bare():
            with self._remote(source, source_files, checkout) as remote:
                head = fetch(
                    store,
                    remote,
                    branch=source.branch,
                    head_only=checkout is not None and checkout.is_partial(),
                    timeout=self._settings.git_timeout_seconds,
                    cancellation=lease.cancellation,
                )
            commit, branch = head.commit, head.branch
        revision = Revision(commit or NO_COMMIT, "commit", branch, "branch" if branch else None)
        if checkout is not None and source.reads_uncommitted:
            snapshot = snapshot_changes(checkout, store, commit, source.subfolder, builder)
            if snapshot is not None:
                revision = Revision(snapshot, "snapshot", revision.ref_name, revision.ref_kind, commit)
        if previous is not None and not source.reads_uncommitted and builder.is_current(revision):
            return previous
        if revision.id != NO_COMMIT:
            store.keep(revision.id)
            take_commit(builder, source_files, revision.id, source.subfolder)
        return builder.manifest(revision)

    def _remote(
        self, source: Source, source_files: SourceFiles, checkout: Checkout | None
    ) -> AbstractContextManager[Remote]:
        credentials = self._vault.unseal(source.sealed_credentials) if source.sealed_credentials else None
        if source.is_hosted:
            return hosted.server_remote(self._database, self._settings, source_files, source, credentials)
        return nullcontext(checkout.remote if checkout else Remote(source.location, credentials))

    def _folder(self, source: Source) -> Path:
        if source.is_hosted:
            return hosted.allowed_folder(self._database, self._storage.home, source)
        return Path(os.path.realpath(source.location))


def _view(source: Source) -> object:
    return source.branch, source.withdrawal_version


def _previous_manifest(source_files: SourceFiles, source: Source) -> Manifest | None:
    try:
        if source.manifest and (source_files.manifests / source.manifest).exists():
            return source_files.manifest(source.manifest)
    except Unavailable:
        pass
    return None


def _open_checkout(source: Source) -> Checkout:
    root = Path(os.path.realpath(source.location))
    found = find_checkout(root) if (root / source.subfolder).is_dir() else None
    if found is None or found[0].root != root:
        raise Unavailable(
            f"{root / source.subfolder} is missing or is no longer a Git repository, so nothing was changed.",
            f"Put it back, or run `quoth remove {source.name}`.",
            code="folder_missing",
        )
    return found[0]


def _erase_dropped(db: Session, source: Source, before: Manifest, after: Manifest, *, promptly: bool) -> None:
    kept = set(after.keys.values())
    dropped = [path for path, key in before.keys.items() if key not in kept]
    if dropped:
        vanished = any(path not in after.keys for path in dropped)
        work.schedule_erasure(db, source, now() if promptly and vanished else now() + ERASED_WITHIN)

"""The Python API for adding, syncing and removing sources."""

import os
from collections.abc import Sequence

from quoth.app import App
from quoth.knowledge.sources import management, work
from quoth.knowledge.sources.foreground import Foreground
from quoth.knowledge.sources.management import Options
from quoth.knowledge.sources.origins import Origin, exclude_globs, find_origin, find_place, is_folder_of
from quoth.knowledge.sources.status import SourceInfo, describe
from quoth.platform.access.lookups import access_source, sources_for, sources_named
from quoth.platform.access.predicate import Actor
from quoth.platform.jobs.queue import Work
from quoth.platform.store.database import Database

Location = str | os.PathLike[str]


class LocalSources:
    app: App
    actor: Actor
    _database: Database
    _jobs: Foreground

    def add(
        self,
        location: Location,
        *,
        name: str | None = None,
        kb: str | None = None,
        exclude: Sequence[str] = (),
        subfolder: str = "",
        embed: bool = True,
    ) -> SourceInfo:
        """Add a folder, a repository or a Git URL, or bring it up to date. Returns once it is indexed."""
        origin = find_origin(os.fspath(location), self.app.home, subfolder)
        options = Options(name, exclude_globs(origin, as_list(exclude)), embed)
        return self._complete(self._add(origin, kb, options, thorough=True))

    def sync(self, source: str, *, branch: str | None = None, expect: str | None = None) -> SourceInfo:
        """Read a source as it is now. `branch` changes which one a URL follows ("HEAD": its default)."""
        with self._database.write() as db:
            row = access_source(db, self.actor, "edit", source)
            change = management.Change.to(row, on_trial=branch is not None)
            if branch is not None:
                management.switch_branch(db, row, None if branch == "HEAD" else branch, expect)
        self._read_or_undo(work.sync(row.id), change)
        return self._complete(row.id)

    def remove(self, source: str, *, file: str | None = None) -> None:
        """Delete a source, or one of its documents. Its text has left the disk when this returns."""
        with self._database.write() as db:
            row = access_source(db, self.actor, "edit", source)
            vectors = self.app.projections.published(db, [row.id]).get((row.id, "vectors"))
            if file is None:
                management.remove_source(db, self.app.storage, row)
            else:
                management.delete_document(db, self.app.storage, row, file)
        if file is None:
            self._jobs.run(work.ERASE)
        else:
            self._jobs.erase_document(row.id, had_vectors=vectors is not None)
            self.app.storage.forget(row.id)

    def sources(self, names: Sequence[str] | None = None) -> list[SourceInfo]:
        with self._database.read() as db:
            rows = sources_named(db, self.actor, "see", names)
            return describe(db, self.app.storage, self.app.projections, rows)

    def scope(self, places: Sequence[Location]) -> list[str]:
        """Source ids for names, paths and URLs. Paths are synced first, and new ones are added."""
        with self._database.read() as db:
            known = sources_for(db, self.actor, "see")
        # All are checked before any is added.
        wanted = [find_place(os.fspath(place), known, self.app.home) for place in places]
        ids = []
        for place in wanted:
            if isinstance(place, Origin):
                ids.append(self._add(place, None, Options(), thorough=False))
                continue
            with self._database.read() as db:
                source = access_source(db, self.actor, "see", place)
            # A name that is also this very folder, as "flask" is from the folder above it, is a path.
            if is_folder_of(place, source):
                self._jobs.run(work.refresh(source.id))
            ids.append(source.id)
        return ids

    def _add(self, origin: Origin, kb: str | None, options: Options, *, thorough: bool) -> str:
        with self._database.write() as db:
            source, change = management.add(
                db, self.app.vault, self.app.storage, self.actor, kb, origin, options
            )
        if thorough or source.manifest is None or change.is_on_trial:
            self._read_or_undo(work.sync(source.id), change)
        elif origin.kind != "mirror":
            self._read_or_undo(work.refresh(source.id), change)
        return source.id

    def _read_or_undo(self, job: Work, change: management.Change) -> None:
        try:
            self._jobs.run(job)
        except BaseException:
            with self._database.write() as db:
                management.undo(db, change)
            self.app.runner.run_due(["erase"])
            raise

    def _complete(self, source_id: str) -> SourceInfo:
        self._jobs.complete(source_id)
        return self.sources([source_id])[0]


def as_list(values: Sequence[str]) -> list[str]:
    # A lone string is also a sequence of strings, but never meant as one.
    return [values] if isinstance(values, str) else list(values)

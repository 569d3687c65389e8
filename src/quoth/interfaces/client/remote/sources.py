"""Listing, adding, syncing and removing a server's sources."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from quoth.base.errors import Conflict, Forbidden, InvalidInput, NotFound, QuothError, Unavailable
from quoth.base.progress import Progress, Step
from quoth.base.settings import find_home
from quoth.interfaces.client.remote.connection import Connection, polling, rebuilt
from quoth.interfaces.client.remote.uploading import Upload
from quoth.knowledge.sources.origins import Origin, exclude_globs, find_origin, is_folder
from quoth.knowledge.sources.status import SourceInfo
from quoth.lib.git.remote import is_url

Json = dict[str, Any]


class RemoteSources:
    def __init__(self, connection: Connection, progress: Progress) -> None:
        self._api = connection
        self.progress = progress

    def scope(self, places: Sequence[str]) -> list[str]:
        """Ids for names and URLs. Nothing is added: a question must not upload a folder unasked."""
        known = self._api.get("sources")
        return [_named(known, place)["id"] for place in places]

    def sources(self, names: Sequence[str] | None = None) -> list[SourceInfo]:
        ids = [source["id"] for source in self._api.get("sources")] if names is None else self.scope(names)
        bases = self._api.get("knowledge-bases")
        return [_info(self._api.get(f"sources/{each}"), bases) for each in ids]

    def add(
        self,
        location: str,
        *,
        name: str | None = None,
        kb: str | None = None,
        exclude: Sequence[str] = (),
        subfolder: str = "",
        embed: bool = True,
    ) -> SourceInfo:
        """The server fetches a URL itself. A folder's documents are uploaded."""
        origin = find_origin(location, find_home(), subfolder)
        excludes = exclude_globs(origin, exclude)
        self._require_clear_workspace()
        upload = None
        if origin.kind != "mirror":
            upload = Upload(Path(origin.location, origin.subfolder), find_home(), excludes)
            if not upload.files:
                raise InvalidInput(f"{location} holds no documents to upload.", "Check the path.")
        base_id, is_new_base = self._knowledge_base(kb)
        options: Json = {"excludes": excludes, "embed": embed}
        if origin.credentials is not None:
            username, _, token = origin.credentials.partition(":")
            options["credentials"] = {"username": username, "token": token}
        created = None
        try:
            if source := self._same(base_id, origin, name):
                source = self._api.call("PATCH", f"sources/{source['id']}", json=options)
            else:
                git = {"kind": "git", "url": origin.location, "subfolder": origin.subfolder, "name": name}
                place = {"kind": "uploads", "name": name or origin.name} if upload else git
                created = source = self._api.post(f"knowledge-bases/{base_id}/sources", **place, **options)
            if upload is None:
                return self._settled(source["id"]) if created else self.sync(source["id"])
            upload.exclude(source["settings"]["excludes"])
            self._upload(source["id"], upload)
            info = self._settled(source["id"])
            return replace(info, skipped=sorted([*info.skipped, *upload.skipped], key=lambda note: note.path))
        except QuothError:
            with suppress(QuothError):
                if created:
                    self._api.call("DELETE", f"sources/{created['id']}")
                if is_new_base:
                    self._api.call("DELETE", f"knowledge-bases/{base_id}")
            raise

    def sync(self, source: str, *, branch: str | None = None, expect: str | None = None) -> SourceInfo:
        [source_id] = self.scope([source])
        if branch is not None:
            self._api.call(
                "PATCH", f"sources/{source_id}", json={"branch": branch, "expected_branch": expect}
            )
        self._api.post(f"sources/{source_id}/sync")
        return self._settled(source_id)

    def remove(self, source: str, *, file: str | None = None) -> None:
        [source_id] = self.scope([source])
        if file is None:
            self._api.call("DELETE", f"sources/{source_id}")
        else:
            self._api.call("DELETE", f"sources/{source_id}/files", params={"path": file})

    def _require_clear_workspace(self) -> None:
        """A guess is good enough for a question, but not for where documents go."""
        server = self._api.server
        if server.workspace_id is None and len(own := self._api.get("/me")["workspaces"]) > 1:
            choices = ", ".join(f"{server.url}/w/{each['id']} ({each['name']})" for each in own)
            raise Conflict("You are in several workspaces.", f"Set QUOTH_URL to one of: {choices}.")

    def _knowledge_base(self, name: str | None) -> tuple[str, bool]:
        bases = self._api.get("knowledge-bases")
        match [b for b in bases if (b["personal"] if name is None else name.strip() in (b["id"], b["name"]))]:
            case []:
                return self._api.post("knowledge-bases", name=name)["id"], True
            case [base] if base["role"] == "viewer":
                raise Forbidden(
                    f"You may not add to {name!r}.", "Ask one of its managers to make you an editor."
                )
            case [base]:
                return base["id"], False
            case several:
                ids = ", ".join(base["id"] for base in several)
                raise Conflict(f"Several knowledge bases are called {name!r}.", f"Use an id: {ids}.")

    def _same(self, base_id: str, origin: Origin, name: str | None) -> Json | None:
        held: list[Json] = [s for s in self._api.get("sources") if s["knowledge_base_ids"][:1] == [base_id]]
        if origin.kind == "mirror":
            return next((s for s in held if _follows(s, origin) and name in (None, s["name"])), None)
        same = next((s for s in held if s["kind"] == "uploads" and s["name"] == (name or origin.name)), None)
        if same and name is None:
            # Two folders are often called the same, and the server cannot tell which one these came from.
            raise Conflict(
                f"There is already a source called {origin.name!r}.",
                "Give that --name to update its documents, or another to start a new source.",
            )
        return same

    def _upload(self, source_id: str, upload: Upload) -> None:
        for done, (path, data) in enumerate(upload.contents()):
            self.progress(Step("reading_files", "", done, len(upload.files)))
            try:
                self._api.call("PUT", f"sources/{source_id}/files", params={"path": path}, content=data)
            except InvalidInput as error:
                upload.skip(path, error.code, error.message)

    def _settled(self, source_id: str) -> SourceInfo:
        for _ in polling():
            source = self._api.get(f"sources/{source_id}")
            if (work := source["work"]) is None:
                break
            stage = work["stage"] if work["stage"] in ("parsing", "indexing", "embedding") else "fetching"
            self.progress(Step(stage, source["name"], work["done"], work["total"]))
        info = _info(source, self._api.get("knowledge-bases"))
        if info.error:
            raise Unavailable(info.error, code="sync_failed")
        return info


def _named(known: list[Json], place: str) -> Json:
    found = [s for s in known if s["id"] == place] or [s for s in known if s["name"] == place]
    if not found and is_url(place):
        origin = find_origin(place, find_home())
        found, place = [source for source in known if _follows(source, origin)], origin.location
    if len(found) > 1:
        ids = ", ".join(source["id"] for source in found)
        raise Conflict(f"Several sources are called {place!r}.", f"Use an id: {ids}.")
    if not found:
        is_addable = is_url(place) or is_folder(place) or os.sep in place
        remedy = "Put it there with `quoth add` first." if is_addable else "`quoth sources` lists them."
        raise NotFound(f"The server has no source {place!r}.", remedy)
    return found[0]


def _follows(source: Json, origin: Origin) -> bool:
    settings = source["settings"] or {}
    return (settings.get("location"), settings.get("subfolder")) == (origin.location, origin.subfolder)


def _info(source: Json, bases: list[Json]) -> SourceInfo:
    """Only a source's editors are told where it comes from."""
    settings = source["settings"] or {"location": "", "subfolder": "", "excludes": [], "error": None}
    base = next((b["name"] for b in bases if [b["id"]] == source["knowledge_base_ids"][:1]), "")
    kind = "git" if source["kind"] == "git" else "folder"
    return rebuilt(SourceInfo, source | settings | {"kind": kind, "knowledge_base": base})

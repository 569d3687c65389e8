"""Notion's API: pages, databases and their Markdown, asked for no faster than it allows."""

import hashlib
import re
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, Field

from quoth.base.cancellation import Cancellation
from quoth.lib.documents import MAX_FILE_BYTES
from quoth.lib.hosts import errors
from quoth.lib.hosts.api import MAX_PAGES, PAGE_SIZE, Api
from quoth.lib.hosts.shapes import Shape, Time, WebUrl, timestamp
from quoth.lib.hosts.wire import Reply, ServerRules
from quoth.lib.sites.notion_addresses import Upload, plain_id
from quoth.lib.sites.notion_markdown import attributes_of
from quoth.lib.sites.notion_properties import Properties, plain_text, title_in
from quoth.lib.sites.stand_ins import stand_in_of

T = TypeVar("T")

API = "https://api.notion.com"
# The first with Markdown. A later one will have another dialect of it.
VERSION = "2026-03-11"
REQUESTS_PER_SECOND = 3.0
# The further requests that one page may take, when Notion gives it in pieces.
MAX_PIECES = 1_000

_NEEDS = 'Give the integration the capability "Read content".'
_UNKNOWN = re.compile(r"^(\t*)<unknown\b([^>\n]*)/>$", re.MULTILINE)
# Notion has no Markdown for these blocks, however often it is asked.
_NEVER_TOLD = ("bookmark", "breadcrumb", "button", "embed", "link_preview", "template", "alias", "tweet")

# By token: when its next request may go. Each job opens the site anew, and the limit is for them all.
_turns: dict[bytes, float] = {}
_turns_lock = threading.Lock()

Id = Annotated[str, Field(pattern=r"^[0-9a-fA-F-]{32,36}$"), AfterValidator(plain_id)]


@dataclass(frozen=True, slots=True)
class Ref:
    kind: str
    id: str


@dataclass(frozen=True, slots=True)
class Item:
    """A page, a row or a database."""

    ref: Ref
    # A page, database or block. None at the top of the workspace.
    parent: Ref | None
    title: str
    url: str
    created_at: datetime
    edited_at: datetime
    in_trash: bool
    properties: Properties
    description: str
    data_source_ids: tuple[str, ...]


class _Parent(Shape):
    page_id: Id | None = None
    database_id: Id | None = None
    block_id: Id | None = None

    def ref(self) -> Ref | None:
        ids = {"page": self.page_id, "database": self.database_id, "block": self.block_id}
        return next((Ref(kind, each) for kind, each in ids.items() if each), None)


class _Named(Shape):
    id: Id


class _Object(Shape):
    """Notion gives only `object` and `id` of what the integration may not read."""

    object: Literal["page", "database", "data_source"]
    id: Id
    url: WebUrl | None = None
    parent: _Parent = Field(default_factory=_Parent)
    database_parent: _Parent = Field(default_factory=_Parent)
    created_time: Time | None = None
    last_edited_time: Time | None = None
    in_trash: bool = False
    title: list[dict[str, Any]] = Field(default_factory=list)
    description: list[dict[str, Any]] = Field(default_factory=list)
    properties: dict[str, dict[str, Any]] = Field(default_factory=dict)
    data_sources: list[_Named] = Field(default_factory=list)

    def item(self) -> Item | None:
        """A data source, which is one table of a database, stands for that database."""
        if self.url is None or self.created_time is None or self.last_edited_time is None:
            return None
        ref, parent = Ref(self.object, self.id), self.parent.ref()
        if self.object == "data_source":
            ref, parent = Ref("database", self.parent.database_id or self.id), self.database_parent.ref()
        properties = self.properties if self.object == "page" else {}
        return Item(
            ref,
            parent,
            title_in(properties) or plain_text(self.title) or "Untitled",
            self.url,
            self.created_time,
            self.last_edited_time,
            self.in_trash,
            properties,
            plain_text(self.description),
            tuple(each.id for each in self.data_sources),
        )


class _Status(Shape):
    type: str = "complete"


class _Results(Shape):
    results: list[_Object]
    has_more: bool
    next_cursor: str | None
    request_status: _Status = Field(default_factory=_Status)

    def items(self) -> list[Item]:
        return [item for each in self.results if (item := each.item())]


class _Signed(Shape):
    url: str


class _Media(Shape):
    file: _Signed | None = None


class _Block(Shape):
    parent: _Parent = Field(default_factory=_Parent)
    file: _Media | None = None
    pdf: _Media | None = None


class _Markdown(Shape):
    markdown: str
    truncated: bool
    unknown_block_ids: list[Id]


class _Invalid(errors.Refused):
    """So Notion answers for a database's id given as a page's, for a linked view, and for a block with no Markdown."""

    code = "host_failed"


class NotionApi:
    def __init__(self, url: str, token: str, rules: ServerRules | None, cancellation: Cancellation) -> None:
        headers = {"Notion-Version": VERSION}
        self.http = Api(
            stand_in_of(url) or API, lambda: f"Bearer {token}", _NEEDS, rules, cancellation, headers
        )
        self.http.explain = self._explain
        self._name = hashlib.sha256(token.encode()).digest()
        self._cancellation = cancellation

    def item(self, ref: Ref) -> Item | None:
        """None if it is deleted for good, not shared with the integration, or of the other kind."""
        with suppress(_Invalid):
            found = self._find(f"/v1/{ref.kind}s/{ref.id}", _Object)
            return found.item() if found else None
        return None

    def parent_of_block(self, block_id: str) -> Ref | None:
        """None also for a kind of block that the API does not give, such as a button."""
        with suppress(_Invalid):
            block = self._find(f"/v1/blocks/{block_id}", _Block)
            return block.parent.ref() if block else None
        return None

    def search(self) -> Iterator[list[Item]]:
        """What is shared with the integration, a request at a time. Only what was shared directly is sure to come."""
        return (reply.items() for reply in self._replies("/v1/search", {}))

    def rows(self, data_source_id: str) -> Iterator[Item]:
        """All of them, some perhaps twice. A query ends at 10,000, so the next begins where that one ended."""
        query: dict[str, object] = {"sorts": [{"timestamp": "created_time", "direction": "ascending"}]}
        start = last = None
        while True:
            for reply in self._replies(f"/v1/data_sources/{data_source_id}/query", query):
                for row in reply.items():
                    last = row.created_at
                    yield row
            if reply.request_status.type == "complete":
                return
            if last is None or last == start:
                raise errors.cut_short(self.http.host)
            start = last
            query["filter"] = {"timestamp": "created_time", "created_time": {"on_or_after": timestamp(start)}}

    def markdown(self, page_id: str) -> str | None:
        """The whole page, with the blocks that Notion left out for its length put back. None if it has gone."""
        return self._markdown(page_id, {page_id})

    def download(self, upload: Upload) -> bytes | None:
        url = upload.signed_url
        if url is None and (block := self._find(f"/v1/blocks/{upload.block_id}", _Block)):
            media = block.file or block.pdf
            url = media.file.url if media and media.file else None
        return None if url is None else self.http.download_url(url, MAX_FILE_BYTES)

    def _markdown(self, block_id: str, asked: set[str]) -> str | None:
        reply = self._find(f"/v1/pages/{block_id}/markdown", _Markdown)
        if reply is None:
            return None

        def piece(tag: re.Match[str]) -> str:
            attributes = attributes_of(tag[2])
            page_url, _, anchor = attributes.get("url", "").partition("#")
            left_out = plain_id(anchor or page_url)[-32:]
            if not re.fullmatch("[0-9a-f]{32}", left_out) or attributes.get("alt") in _NEVER_TOLD:
                return ""
            if not anchor and attributes.get("alt") in ("page", "database"):
                return f'{tag[1]}<{attributes["alt"]} url="{left_out}"/>'
            if left_out in asked:
                return ""
            asked.add(left_out)
            if len(asked) > MAX_PIECES:
                raise errors.TooLarge(f"A page at Notion comes in over {MAX_PIECES} pieces.", "Split it.")
            with suppress(_Invalid):
                return "\n".join(
                    tag[1] + line for line in (self._markdown(left_out, asked) or "").split("\n")
                )
            return ""

        is_whole = not (reply.truncated or reply.unknown_block_ids)
        return reply.markdown if is_whole else _UNKNOWN.sub(piece, reply.markdown)

    def _replies(self, path: str, query: Mapping[str, object]) -> Iterator[_Results]:
        body = {**query, "page_size": PAGE_SIZE}
        for _ in range(MAX_PAGES):
            self._wait_turn()
            reply = self.http.post_json(path, _Results, body)
            yield reply
            if not reply.has_more:
                return
            if reply.next_cursor in (None, body.get("start_cursor")):
                break
            body["start_cursor"] = reply.next_cursor
        raise errors.cut_short(self.http.host)

    def _find(self, path: str, shape: type[T]) -> T | None:
        self._wait_turn()
        with suppress(errors.Missing):
            return self.http.get(path, shape)
        return None

    def _explain(self, reply: Reply) -> errors.Refused | None:
        if reply.status == 400 and b'"validation_error"' in reply.content:
            return _Invalid(f"{self.http.host} refused a request as invalid.", "Try again later.")
        return None

    def _wait_turn(self) -> None:
        with _turns_lock:
            now = time.monotonic()
            turn = max(now, _turns.get(self._name, now))
            _turns[self._name] = turn + 1 / REQUESTS_PER_SECOND
        self._cancellation.sleep(turn - now)

"""Reading files in worker processes, each by the reader that its contents call for."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from quoth.base.errors import InvalidInput, Unavailable
from quoth.base.process_pool import WorkerFailure, map_in_workers, usable_cores
from quoth.lib.documents import limits
from quoth.lib.documents.decoding import decode_file
from quoth.lib.documents.document import Document
from quoth.lib.documents.formats import (
    IMAGE_IN_REPOSITORY,
    extension,
    kind_by_name,
    ocr_installed,
    refusal_by_name,
    unsupported,
)
from quoth.lib.documents.refusals import Unreadable, damaged, empty, oversized, refusal

# Raise this whenever a reader's output changes: stored text is then read again.
READER_VERSION = "2"

_ZIP = b"PK\x03\x04"
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_OFFICE_KINDS = {"word": "doc", "slides": "ppt", "sheets": "xls"}


@dataclass(frozen=True, slots=True)
class _Request:
    name: str
    file: Path
    in_repository: bool
    ocr: bool
    encoding: str | None = None


def reader_identity() -> str:
    """Changes whenever the same file could give other text."""
    return f"{READER_VERSION}+ocr" if ocr_installed() else READER_VERSION


def read_documents(
    files: Iterable[tuple[str, Path]], *, in_repository: bool, encoding: str | None = None
) -> Generator[Document | Unreadable, None, None]:
    """A result for each (name, file holding its bytes), in order. Keep each file until its result."""
    ocr = ocr_installed()
    # A refusal by name waits here for its turn; None stands for a worker's result.
    turns: deque[Unreadable | None] = deque()

    def requests() -> Iterator[_Request]:
        for name, file in files:
            turns.append(refusal_by_name(name, in_repository=in_repository))
            if turns[-1] is None:
                yield _Request(name, file.absolute(), in_repository, ocr, encoding)

    results = map_in_workers(
        _read,
        requests(),
        workers=min(usable_cores(), limits.MAX_WORKERS),
        timeout=limits.SECONDS_PER_FILE,
        memory=limits.MEMORY_PER_FILE,
    )
    with closing(results):
        for result in results:
            while refused := turns.popleft():
                yield refused
            yield _explain(result) if isinstance(result, WorkerFailure) else result
    yield from filter(None, turns)


def _explain(failure: WorkerFailure) -> Unreadable:
    split = "Split it into smaller files."
    match failure.kind:
        case "timeout":
            return Unreadable(
                "timeout", f"Reading it took over {limits.SECONDS_PER_FILE} seconds. {split}", True
            )
        case "memory":
            megabytes = limits.MEMORY_PER_FILE // limits.MEGABYTE
            return Unreadable("too_large", f"Reading it took over {megabytes:,} MB of memory. {split}")
        case "crash":
            return Unreadable("crashed", f"Its reader stopped ({failure.detail}). Sync to try again.", True)
        case "error":
            return refusal(damaged(f"its reader failed with {failure.detail[:200]}"))


def _read(request: _Request) -> Document | Unreadable:
    try:
        if (size := request.file.stat().st_size) > limits.MAX_FILE_BYTES:
            return oversized(size)
        with request.file.open("rb") as file:
            start = file.read(1024)
    except OSError as error:
        return Unreadable(
            "unavailable", f"It could not be opened: {error.strerror}. Sync to try again.", True
        )
    try:
        return _dispatch(request, start)
    except InvalidInput as error:
        return refusal(error)
    except Unavailable as error:
        return Unreadable(error.code, str(error), retry=True)
    except ImportError as error:
        return Unreadable("unavailable", f"Its reader could not load: {error}. Install Quoth again.", True)


def _dispatch(request: _Request, start: bytes) -> Document | Unreadable:
    """Contents outrank the name: exports and downloads often carry the wrong extension."""
    kind = kind_by_name(request.name)
    if start.startswith(b"%PDF-") or (kind == "pdf" and b"%PDF-" in start):
        from quoth.lib.documents.pdf import is_figure, read_pdf

        if request.in_repository and is_figure(request.file):
            return IMAGE_IN_REPOSITORY
        return read_pdf(request.file, ocr=request.ocr)
    if start.startswith(_ZIP) and kind:
        return _read_archive(request)
    if start.startswith(_COMPOUND_FILE) and kind:
        from quoth.lib.documents.archive import refuse_if_encrypted

        refuse_if_encrypted(request.file)
        return unsupported(_OFFICE_KINDS.get(kind, "xls" if kind == "csv" else "doc"))
    if not start and kind and not (request.in_repository and kind in ("csv", "html")):
        raise empty("It is empty (0 bytes).")
    if kind == "image":
        from quoth.lib.documents.ocr import read_image

        return read_image(request.file)
    if start.startswith(b"{\\rtf"):
        return unsupported("rtf")
    if kind in ("pdf", "epub", *_OFFICE_KINDS):
        is_page = start.lstrip().lower().startswith((b"<!doctype html", b"<html"))
        raise damaged(f"it is {'a web page, ' if is_page else ''}not a real .{extension(request.name)} file")
    return _read_text(request, kind)


def _read_archive(request: _Request) -> Document:
    from quoth.lib.documents.archive import Archive

    with Archive(request.file) as archive:
        if "META-INF/container.xml" in archive:
            from quoth.lib.documents.epub import read_epub

            return read_epub(archive)
        from quoth.lib.documents.office_kinds import read_office

        return read_office(archive, ocr=request.ocr)


def _read_text(request: _Request, kind: str | None) -> Document | Unreadable:
    text, guessed_encoding, _ = decode_file(request.file.read_bytes(), request.encoding)
    if text is None:
        if kind is None:
            return unsupported(extension(request.name))
        raise damaged("it holds binary data where text should be")
    document = _parse_text(request, kind, text)
    document.guessed_encoding = guessed_encoding
    return document


def _parse_text(request: _Request, kind: str | None, text: str) -> Document:
    if kind == "csv":
        from quoth.lib.documents.delimited import read_delimited

        return read_delimited(text, keep_lines=request.in_repository)
    if kind == "html":
        from quoth.lib.documents.html_source import read_page_or_source

        return read_page_or_source(text, in_repository=request.in_repository)
    if kind == "notebook":
        from quoth.lib.documents.notebook import read_notebook

        return read_notebook(text)
    return Document(text)

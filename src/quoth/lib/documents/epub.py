"""EPUB books: their chapters in reading order."""

from urllib.parse import unquote

from quoth.base.errors import InvalidInput
from quoth.lib.documents.archive import Archive, resolve
from quoth.lib.documents.decoding import decode
from quoth.lib.documents.document import Document
from quoth.lib.documents.html import parse_html, write_html
from quoth.lib.documents.refusals import damaged
from quoth.lib.documents.writer import Writer, squash


def read_epub(archive: Archive) -> Document:
    rootfile = archive.xml("META-INF/container.xml").find(".//{*}rootfile")
    if rootfile is None:
        raise damaged("it has no list of chapters")
    index = rootfile.get("full-path", "")
    book = archive.xml(index)
    members = {item.get("id"): resolve(index, item.get("href", "")) for item in book.iter("{*}item")}
    chapters = dict.fromkeys(members.get(entry.get("idref"), "") for entry in book.iter("{*}itemref"))
    if _encrypted(archive).intersection(map(unquote, chapters)):
        raise InvalidInput("It is locked with DRM.", "Add a copy without DRM.", code="locked")

    writer = Writer()
    for label, tag in (("Title", "title"), ("Author", "creator"), ("Description", "description")):
        for element in book.iterfind(f"{{*}}metadata//{{*}}{tag}"):
            if value := squash(element.text or ""):
                writer.paragraph(f"{label}: {value}")
    sheets = (name for name in members.values() if name.lower().endswith(".css") and name in archive)
    css = "\n".join(decode(archive.read(name)) or "" for name in sheets)
    missing = 0
    for chapter in chapters:
        text = decode(archive.read(chapter)) if chapter in archive else None
        if text is None:
            missing += 1
        elif (root := parse_html(text, css)) is not None:
            writer.end_sections()
            write_html(writer, root)
    if missing == len(chapters):
        raise damaged("its chapters are missing")
    if missing:
        writer.notes.append(f"Chapters missing from the file: {missing} of {len(chapters)}.")
    return writer.finish()


def _encrypted(archive: Archive) -> set[str]:
    """Books without DRM also have this list, for their fonts."""
    if "META-INF/encryption.xml" not in archive:
        return set()
    references = archive.xml("META-INF/encryption.xml").iter("{*}CipherReference")
    return {unquote(reference.get("URI", "")) for reference in references}

"""Mail in the Internet's format, alone or in a mailbox: its headers, its text and its attachments."""

import base64
import mimetypes
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from email import message_from_bytes, policy
from email.message import EmailMessage, MIMEPart
from pathlib import Path
from typing import Any, cast

import webencodings

from quoth.base.process_pool import restart_clock
from quoth.lib.documents.decoding import decode, decode_file
from quoth.lib.documents.document import Document
from quoth.lib.documents.html import parse_html, write_html
from quoth.lib.documents.members import Members
from quoth.lib.documents.refusals import failure, too_deep
from quoth.lib.documents.writer import Writer

MAX_PART_DEPTH = 32
# The time that Python takes to parse a header grows with the square of its length.
MAX_HEADER_CHARACTERS = 32_000
_MAX_PART_HEADER_CHARACTERS = 2_000

# Not Bcc, which its sender meant others not to see.
_HEADERS = ("From", "To", "Cc", "Date")
# The line before each message of a mailbox. Programs that leave "From " unescaped in a text are why it needs a time.
_SEPARATOR = re.compile(rb"^From (?=.*\d\d:\d\d|-\s*$).*\n", re.MULTILINE)
_ESCAPED_FROM = re.compile(rb"^>(?=>*From )", re.MULTILINE)


class _Policy(policy.EmailPolicy):
    def header_fetch_parse(self, name: str, value: str) -> Any:
        return super().header_fetch_parse(name, value[:_MAX_PART_HEADER_CHARACTERS])


# Without refolding, which could fail on a header that reads well enough.
_POLICY = _Policy(refold_source="none")


@dataclass(frozen=True, slots=True)
class Mail:
    subject: str
    headers: dict[str, str]
    # Each piece of its text, and whether that is HTML.
    texts: list[tuple[str, bool]] = field(default_factory=list)
    attachments: list[tuple[str, bytes]] = field(default_factory=list)


def read_mail(file: Path, members: Members) -> Document:
    data = file.read_bytes().lstrip(b"\xef\xbb\xbf \t\r\n")
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    is_mailbox = _SEPARATOR.match(data) is not None
    messages = _SEPARATOR.split(data)[1:] if is_mailbox else [data]
    writer = Writer()
    for number, raw in enumerate(messages, 1):
        if number % 1000 == 0:
            restart_clock()
        name = f"message {number}" if len(messages) > 1 else ""
        try:
            mail = _parsed(_ESCAPED_FROM.sub(b"", raw) if is_mailbox else raw, members)
        # Python's parser raises all kinds of errors on malformed mail.
        except Exception as error:
            if not name or isinstance(error, MemoryError):
                raise
            members.refuse(name, failure(error).reason)
        else:
            write_mail(writer, mail, members, name)
    return members.finish(writer)


def write_mail(writer: Writer, mail: Mail, members: Members, name: str = "") -> None:
    """`name` tells it from the others in its mailbox."""
    if name:
        writer.begin_member(name)
    writer.heading(1, mail.subject)
    attached = ", ".join(file_name for file_name, _ in mail.attachments)
    labelled = (mail.headers | {"Attachments": attached}).items()
    writer.paragraph("\n".join(f"{label}: {' '.join(value.split())}" for label, value in labelled if value))
    for text, is_html in mail.texts:
        if not is_html:
            for block in re.split(r"\n(?:[ \t]*\n)+", text.replace("\r\n", "\n").strip("\n")):
                writer.block(block.split("\n") if block.strip() else [])
        elif (root := parse_html(text)) is not None:
            write_html(writer, root)
    members.allowance.count(len(mail.attachments))
    for file_name, data in mail.attachments:
        members.add(writer, file_name, data, name)


def _parsed(raw: bytes, members: Members) -> Mail:
    try:
        message = cast(EmailMessage, message_from_bytes(raw, policy=_POLICY))
    except RecursionError:
        raise too_deep(MAX_PART_DEPTH) from None
    leaves = list(_leaves(message, 0))
    charset = next(filter(None, (part.get_content_charset() for part in leaves)), None)
    # Older programs leave headers unencoded, in the character set of the text.
    subject, *others = (header(message, name, charset or members.encoding) for name in ("Subject", *_HEADERS))
    mail = Mail(subject, dict(zip(_HEADERS, others, strict=True)))
    for part in leaves:
        kind, name = part.get_content_type(), part.get_filename()
        # One that says it has parts, and has none, is its own text.
        is_text = kind in ("text/plain", "text/html") or part.get_content_maintype() == "multipart"
        if kind == "message/delivery-status" and part.is_multipart():
            mail.texts.extend((_enclosed(each).decode(errors="replace"), False) for each in _inside(part))
        elif part.get_content_maintype() == "message" and part.is_multipart():
            data = _enclosed(_inside(part)[0])
            if part.get("Content-Transfer-Encoding", "").strip().lower() == "base64":
                data = base64.b64decode(data + b"==")
            mail.attachments.append((f"{(name or 'forwarded').removesuffix('.eml')}.eml", data))
        elif is_text and not part.is_attachment() and not (name and kind == "text/plain"):
            mail.texts.append((_text_of(part, members), kind == "text/html"))
        elif not _is_decoration(part):
            named = (
                name
                if name and "." in name
                else f"{name or 'attachment'}{mimetypes.guess_extension(kind) or ''}"
            )
            # On its own, the file would no longer say what its encoding is.
            declared = _as_declared(part) if part.get_content_maintype() == "text" else None
            mail.attachments.append((named, _bytes_of(part) if declared is None else declared.encode()))
    return mail


def _inside(part: MIMEPart) -> list[EmailMessage]:
    return cast(list[EmailMessage], part.get_payload())


def _enclosed(message: EmailMessage) -> bytes:
    return message.as_bytes(policy=_POLICY)


def header(message: EmailMessage, name: str, charset: str | None = None) -> str:
    """Decoded. It is read as free text, since the parser of addresses drops or fails on what it finds malformed."""
    raw = next((value for key, value in message.raw_items() if key.lower() == name.lower()), "")
    if len(raw) > MAX_HEADER_CHARACTERS:
        raw = f"{raw[:MAX_HEADER_CHARACTERS]} ..."
    data = raw.encode(errors="surrogateescape")
    raw = _decoded(data, "utf-8") or _decoded(data, charset) or decode(data) or raw
    return str(policy.default.header_factory("subject", " ".join(raw.split())))


def _leaves(part: MIMEPart, depth: int) -> Iterator[MIMEPart]:
    """Its parts in order, with only one of those that say the same."""
    if depth > MAX_PART_DEPTH:
        raise too_deep(MAX_PART_DEPTH)
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part
        return
    choices = [list(_leaves(inner, depth + 1)) for inner in part.iter_parts()]
    if part.get_content_subtype() == "alternative":
        # Only HTML shows what is struck out.
        with_html = [each for each in choices if any(map(_is_filled_page, each))]
        choices = with_html[-1:] or choices[:1]
    for leaves in choices:
        yield from leaves


def _is_filled_page(part: MIMEPart) -> bool:
    return part.get_content_type() == "text/html" and bool(_bytes_of(part).strip())


def _is_decoration(part: MIMEPart) -> bool:
    """A signature, or a picture or style that the text shows in place."""
    is_embedded = "Content-ID" in part or "Content-Location" in part
    is_document = part.get_content_maintype() == "application" and part.get_filename()
    is_signature = part.get_content_subtype().endswith("-signature")
    return is_signature or (is_embedded and not is_document and not part.is_attachment())


def _bytes_of(part: MIMEPart) -> bytes:
    # With a space after "base64", Python would hand back the encoded text.
    if transfer := part.get("Content-Transfer-Encoding"):
        part.replace_header("Content-Transfer-Encoding", transfer.strip())
    return cast(bytes, part.get_payload(decode=True) or b"")


def _text_of(part: MIMEPart, members: Members) -> str:
    if (text := _as_declared(part)) is None:
        text, guessed_encoding, _ = decode_file(_bytes_of(part), members.encoding)
        members.guessed_encoding = members.guessed_encoding or guessed_encoding
    # With this, a space at the end of a line says only that the line was wrapped, perhaps inside a word.
    is_wrapped = str(part.get_param("delsp")).lower() == "yes"
    return re.sub(r"(?<!\n--) \r?\n(?!>)", "", text or "") if is_wrapped else text or ""


def _as_declared(part: MIMEPart) -> str | None:
    data = _bytes_of(part)
    # A byte-order mark outranks the label.
    has_mark = data.startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"))
    return None if has_mark else _decoded(data, part.get_content_charset())


def _decoded(data: bytes, charset: str | None) -> str | None:
    # As browsers read the labels: mail that says Latin-1 or GB2312 uses the larger sets of Windows.
    if charset and charset != "us-ascii" and (encoding := webencodings.lookup(charset)):
        with suppress(UnicodeDecodeError):
            return str(encoding.codec_info.decode(data)[0])
    return None

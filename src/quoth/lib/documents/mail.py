"""Mail in the Internet's format, alone or in a mailbox: its headers, its text and its attachments."""

import mimetypes
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from email import message_from_bytes, policy
from email.message import EmailMessage, MIMEPart
from pathlib import Path
from typing import cast

import webencodings

from quoth.base.process_pool import restart_clock
from quoth.lib.documents.decoding import decode_file
from quoth.lib.documents.document import Document
from quoth.lib.documents.html import parse_html, write_html
from quoth.lib.documents.members import Members
from quoth.lib.documents.refusals import too_deep
from quoth.lib.documents.writer import Writer

MAX_PART_DEPTH = 32

# Not Bcc, which its sender meant others not to see.
_HEADERS = ("From", "To", "Cc", "Date")
# The line before each message of a mailbox. Programs that leave "From " unescaped in a text are why it needs a time.
_SEPARATOR = re.compile(rb"^From (?=.*\d\d:\d\d|-\s*$).*\n", re.MULTILINE)
_ESCAPED_FROM = re.compile(rb"^>(?=>*From )", re.MULTILINE)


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
        mail = _parsed(_ESCAPED_FROM.sub(b"", raw) if is_mailbox else raw, members)
        write_mail(writer, mail, members, f"message {number}" if len(messages) > 1 else "")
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
        message = message_from_bytes(raw, policy=policy.default)
    except RecursionError:
        raise too_deep(MAX_PART_DEPTH) from None
    mail = Mail(header(message, "Subject"), {name: header(message, name) for name in _HEADERS})
    for part in _leaves(message, 0):
        kind, name = part.get_content_type(), part.get_filename()
        if part.get_content_maintype() == "message" and part.is_multipart():
            enclosed = cast(list[EmailMessage], part.get_payload())[0]
            # Without refolding, which could fail on a header that reads well enough.
            data = enclosed.as_bytes(policy=policy.default.clone(refold_source="none"))
            mail.attachments.append((f"{(name or 'forwarded').removesuffix('.eml')}.eml", data))
        elif kind in ("text/plain", "text/html") and not part.is_attachment():
            mail.texts.append((_text_of(part, members), kind == "text/html"))
        elif not _is_decoration(part):
            named = (
                name
                if name and "." in name
                else f"{name or 'attachment'}{mimetypes.guess_extension(kind) or ''}"
            )
            mail.attachments.append((named, _bytes_of(part)))
    return mail


def header(message: EmailMessage, name: str) -> str:
    """Decoded. It is read as free text, since the parser of addresses drops or fails on what it finds malformed."""
    raw = next((value for key, value in message.raw_items() if key.lower() == name.lower()), "")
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
        with_html = [each for each in choices if any(p.get_content_type() == "text/html" for p in each)]
        choices = with_html[-1:] or choices[:1]
    for leaves in choices:
        yield from leaves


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
    data = _bytes_of(part)
    declared = part.get_content_charset("us-ascii")
    # As browsers read the labels: mail that says Latin-1 or GB2312 uses the larger sets of Windows.
    if declared != "us-ascii" and (encoding := webencodings.lookup(declared)):
        with suppress(UnicodeDecodeError):
            return str(encoding.codec_info.decode(data)[0])
    text, guessed_encoding, _ = decode_file(data, members.encoding)
    members.guessed_encoding = members.guessed_encoding or guessed_encoding
    return text or ""

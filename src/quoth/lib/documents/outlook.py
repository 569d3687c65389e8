"""Outlook's .msg files, through python-oxmsg."""

from email import message_from_string, policy
from email.utils import format_datetime
from pathlib import Path

from oxmsg import Message

from quoth.lib.documents.document import Document
from quoth.lib.documents.mail import Mail, header, write_mail
from quoth.lib.documents.members import Members
from quoth.lib.documents.writer import Writer

# Properties, as [MS-OXPROPS] numbers them.
_DISPLAY_TO, _DISPLAY_CC, _TRANSPORT_HEADERS = 0x0E04, 0x0E03, 0x007D
_RTF_COMPRESSED, _ATTACH_CONTENT_ID, _DISPLAY_NAME = 0x1009, 0x3712, 0x3001


def read_msg(file: Path, members: Members) -> Document:
    message = Message.load(file.read_bytes())
    text_of = message.properties.str_prop_value
    # Only a message that was received has the headers that it travelled with.
    received = message_from_string(text_of(_TRANSPORT_HEADERS) or "", policy=policy.default)
    own = {
        "From": message.sender,
        "To": text_of(_DISPLAY_TO),
        "Cc": text_of(_DISPLAY_CC),
        "Date": format_datetime(message.sent_date) if message.sent_date else None,
    }
    mail = Mail(message.subject, {name: header(received, name) or value or "" for name, value in own.items()})
    writer = Writer()
    if text := message.html_body or message.body:
        mail.texts.append((text, bool(message.html_body)))
    elif message.properties.binary_prop_value(_RTF_COMPRESSED):
        writer.notes.append("Its text is stored only as Outlook's compressed RTF. Save the message as .eml.")
    for attachment in message.attachments:
        name = attachment.file_name or attachment.properties.str_prop_value(_DISPLAY_NAME) or "An attachment"
        is_embedded = attachment.properties.str_prop_value(_ATTACH_CONTENT_ID)
        if attachment.file_bytes is None:
            members.refuse(name, "It is an Outlook item or a link, not a file. Save the message as .eml.")
        elif not (is_embedded and (attachment.mime_type or "").startswith("image/")):
            mail.attachments.append((name, attachment.file_bytes))
    write_mail(writer, mail, members)
    return members.finish(writer)

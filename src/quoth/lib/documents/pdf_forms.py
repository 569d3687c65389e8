"""What people added to a PDF's page: comments, and the values in a form."""

from liteparse import ParsedPage
from liteparse.types import FormField

from quoth.lib.documents.writer import Writer, squash

_PASSWORD_FLAG = 1 << 13
# In points.
_FARTHEST_LABEL, _FARTHEST_OPTION = 150, 20


def write_remarks(writer: Writer, page: ParsedPage) -> None:
    for note in page.annotations or []:
        if note.subtype.lower() not in ("link", "popup", "widget") and (text := squash(note.contents or "")):
            writer.paragraph(f"Comment by {note.title}: {text}" if note.title else f"Comment: {text}")
    lines = (_filled_in(field, page) for field in page.form_fields or [])
    writer.block(dict.fromkeys(squash(line) for line in lines if line))


def _filled_in(field: FormField, page: ParsedPage) -> str | None:
    value = ", ".join(field.selected_options) or field.value
    name = field.alternate_name or field.name or "Field"
    if field.type in ("checkbox", "radio"):
        if not field.checked:
            return None
        # What is stored is often only "Yes" or "Choice2". The words beside the box say what was chosen.
        option = _printed_beside(field, page, on_left=False)
        return f"{name}: ☒ {option}" if option else f"{name}: {field.export_value or value}"
    if not value or (field.type == "text" and field.field_flags & _PASSWORD_FLAG):
        return None
    return f"{field.alternate_name or _printed_beside(field, page, on_left=True) or name}: {value}"


def _printed_beside(field: FormField, page: ParsedPage, *, on_left: bool) -> str:
    if (box := field.rect) is None:
        return ""
    gaps = [
        (box.x - item.x - item.width if on_left else item.x - box.x - box.width, item.text)
        for item in page.text_items
        if box.y <= item.y + item.height / 2 <= box.y + box.height and any(map(str.isalnum, item.text))
    ]
    farthest = _FARTHEST_LABEL if on_left else _FARTHEST_OPTION
    return min((gap for gap in gaps if -3 < gap[0] < farthest), default=(0, ""))[1].strip(" :：_")

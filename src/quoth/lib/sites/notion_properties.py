"""A database row's properties as text."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from quoth.lib.sites.notion_addresses import Upload, plain_id, upload_at

# Each value names its type, and holds the rest under that name.
Properties = Mapping[str, Mapping[str, Any]]

# The title is the page's own, and the others change with every edit of any other line.
_UNSAID = ("title", "last_edited_time", "last_edited_by", "button")


def title_in(properties: Properties) -> str:
    return next(
        (plain_text(each["title"]) for each in properties.values() if each.get("type") == "title"), ""
    )


def plain_text(rich_text: Sequence[Mapping[str, Any]]) -> str:
    return " ".join("".join(piece.get("plain_text", "") for piece in rich_text).split())


def property_lines(properties: Properties, title_of: Callable[[str], str]) -> str:
    """A line for each that is filled in, by name. `title_of` names a related page, given its id."""
    texts = {
        name: _text(value, title_of) for name, value in properties.items() if value.get("type") not in _UNSAID
    }
    return "".join(
        f"- {' '.join(f'{name}: {text}'.split())}\n" for name, text in sorted(texts.items()) if text
    )


def uploads_in(properties: Properties) -> list[Upload]:
    files = [file for each in properties.values() if each.get("type") == "files" for file in each["files"]]
    return [upload for file in files if "file" in file and (upload := upload_at(file["file"]["url"]))]


def _text(typed: Mapping[str, Any], title_of: Callable[[str], str]) -> str:
    kind = typed.get("type", "")
    match kind, typed.get(kind):
        case _, bool(ticked):
            return "yes" if ticked else "no"
        case _, str(value) | int(value) | float(value):
            return str(value)
        case "title" | "rich_text", list(pieces):
            return plain_text(pieces)
        case "formula" | "rollup", dict(result):
            return _text(result, title_of)
        case "array", list(values):
            return _joined([_text(each, title_of) for each in values])
        case "relation", list(pages):
            # Notion gives the first 25.
            more = "and more" if typed.get("has_more") else ""
            return _joined([*(title_of(plain_id(each["id"])) for each in pages), more])
        case "date", {"start": start, **rest}:
            span = f"{start} to {rest['end']}" if rest.get("end") else start
            return f"{span} {rest.get('time_zone') or ''}".strip()
        case "unique_id", {"number": int(number), **rest}:
            return f"{rest['prefix']}-{number}" if rest.get("prefix") else str(number)
        case "verification", {"state": str(state)}:
            return state
        case _, list(named):
            return _joined([each.get("name") for each in named])
        case _, dict(named):
            return _joined([named.get("name"), named.get("address")])
    return ""


def _joined(texts: Sequence[str | None]) -> str:
    return ", ".join(text for text in texts if text)

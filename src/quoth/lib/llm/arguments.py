"""Reading a call's arguments as they were plainly meant. Many servers' parsers make every value a string."""

import json
import re
from typing import Any

from pydantic_core import from_json

_KINDS: dict[str, tuple[type, ...]] = {
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
}
_MEANT_AS_LIST = re.compile(r"""\s*\[\s*["'{\[]""")


def as_meant(arguments: str, schema: dict[str, Any]) -> str:
    """The arguments with the types that their schema asks for. What is in any doubt is left for validation."""
    if arguments.strip() in ("", "null", '""'):
        return "{}"
    given = _parsed(arguments)
    if given is None or (meant := _typed(given, schema)) == given:
        return arguments
    return json.dumps(meant, ensure_ascii=False)


def _typed(value: Any, schema: dict[str, Any]) -> Any:
    kind = str(schema.get("type"))
    if isinstance(value, str) and kind in _KINDS:
        if type(inner := _parsed(value)) in _KINDS[kind]:
            value = inner
        elif value.strip() == "null":
            return None
        elif (
            schema.get("items", {}).get("type") == "string"
            and value.strip()
            and not _MEANT_AS_LIST.match(value)
        ):
            value = [value]
    if isinstance(value, dict) and (properties := schema.get("properties")):
        return {name: _typed(each, properties.get(name, {})) for name, each in value.items()}
    if isinstance(value, list) and "items" in schema:
        return [_typed(each, schema["items"]) for each in value]
    return value


def _parsed(text: str) -> Any:
    """None if it is not JSON."""
    try:
        return from_json(text.encode(errors="surrogatepass"), allow_inf_nan=False)
    except ValueError:
        return None

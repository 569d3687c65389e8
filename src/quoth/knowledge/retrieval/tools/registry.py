"""The tools that an audience is offered: finding them, their schemas, and parsing calls to them."""

import pkgutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, create_model

from quoth.knowledge.retrieval import tools
from quoth.knowledge.retrieval.tools.results import Json
from quoth.knowledge.retrieval.tools.tool import Audience, PlaceKind, Tool

# A server's own arguments for naming what a call points at.
Address = TypeVar("Address", bound=BaseModel)

_JSON_TYPES = {str: "string", int: "integer", bool: "boolean"}


@dataclass(frozen=True)
class OfferedTool(Generic[Address]):
    """A tool as one audience sees it."""

    name: str
    description: str
    schema: Json
    tool: type[Tool[Any]]
    address: type[Address]
    # The address's arguments and the tool's own. What a caller sends is validated with this.
    arguments: type[BaseModel]

    @property
    def output_schema(self) -> Json:
        """It requires and forbids no field, since some clients check an error against it too."""
        return _result_schema(self.tool.returns)

    def split(self, arguments: BaseModel) -> tuple[Address, Tool[Any]]:
        """Part validated arguments into where the call points and what it does there."""
        given = arguments.model_dump(exclude_none=True)
        return self.address.model_validate(given), self.tool.model_validate(given)


def tools_for(
    audience: Audience, addresses: Mapping[PlaceKind, type[Address]], *own_modules: ModuleType
) -> dict[str, OfferedTool[Address]]:
    """The audience's tools by name: those in this folder, then those in its server's own modules."""
    shared = [import_module(f"{tools.__name__}.{file.name}") for file in pkgutil.iter_modules(tools.__path__)]
    return {
        tool.offers[audience].name: _offered(tool, audience, addresses[tool.points_at])
        for module in (*shared, *own_modules)
        for tool in _defined_in(module)
        if audience in tool.offers
    }


def _defined_in(module: ModuleType) -> Iterator[type[Tool[Any]]]:
    for value in vars(module).values():
        if isinstance(value, type) and issubclass(value, Tool) and value.__module__ == module.__name__:
            yield value


@cache
def _offered(tool: type[Tool[Any]], audience: Audience, address: type[Any]) -> OfferedTool[Any]:
    offer = tool.offers[audience]
    fields: dict[str, Any] = {}
    for name, field in (address.model_fields | tool.model_fields).items():
        if name in offer.required:
            fields[name] = offer.required[name]
        elif field.is_required():
            fields[name] = (field.annotation, field)
        elif name not in offer.without:
            # Models often send null for what they mean to leave out.
            fields[name] = (field.annotation | None, field)
    config = ConfigDict(extra="forbid", strict=audience == "model")
    arguments = create_model(offer.name, __config__=config, **fields)
    description = " ".join((offer.description or tool.__doc__ or "").split())
    schema = _flat_schema(arguments, with_defaults=audience == "agent")
    return OfferedTool(offer.name, description, schema, tool, address, arguments)


def _result_schema(kind: Any) -> Json:
    if isinstance(kind, dict):
        return {"type": "object", "properties": {name: _result_schema(each) for name, each in kind.items()}}
    if isinstance(kind, list):
        return {"type": "array", "items": _result_schema(*kind)}
    return {"type": _JSON_TYPES[kind]}


def _flat_schema(arguments: type[BaseModel], *, with_defaults: bool) -> Json:
    """A JSON schema with no titles and no unions with null. They cost tokens, and some servers refuse them."""
    schema = arguments.model_json_schema()
    properties = {}
    for name, described in schema["properties"].items():
        without_null = described.pop("anyOf", [{}])[0]
        del described["title"]
        default = described.pop("default", None)
        properties[name] = without_null | described
        if with_defaults and default:
            properties[name]["default"] = default
    return {
        "type": "object",
        "properties": properties,
        "required": schema.get("required", []),
        "additionalProperties": False,
    }

"""JSON schemas for what a model must return."""

from typing import Any


def strict_object(**properties: Any) -> dict[str, Any]:
    """An object that has all these properties and no other, as providers' strict modes require."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }

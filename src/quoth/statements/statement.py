"""One value that a document states, with the words that say what it is the value of."""

from dataclasses import dataclass
from typing import Any, Self

VERSION = 1


@dataclass(frozen=True, slots=True)
class Statement:
    start_line: int
    end_line: int
    text: str
    kind: str
    value: str
    terms: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return {
            name: list(v) if isinstance(v := getattr(self, name), tuple) else v for name in self.__slots__
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        fields: dict[str, Any] = {name: tuple(v) if isinstance(v, list) else v for name, v in stored.items()}
        return cls(**fields)

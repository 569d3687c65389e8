"""Finds, where documents give different amounts, dates or versions for one subject."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from quoth.lib.statements.statement import VERSION, Statement

if TYPE_CHECKING:
    from quoth.lib.statements.claims import repeats
    from quoth.lib.statements.extraction import extract
    from quoth.lib.statements.gathering import Subject, gather
    from quoth.lib.statements.meaning import Encoders

__all__ = ["VERSION", "Encoders", "Statement", "Subject", "extract", "gather", "repeats"]

# Loaded on first use, since compiling their patterns would slow the start of every command.
_MODULES = {
    "Encoders": "meaning",
    "repeats": "claims",
    "extract": "extraction",
    "Subject": "gathering",
    "gather": "gathering",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

"""The public way to the disagreement detector: `extract` each text's statements, then `gather` them by subject."""

from quoth.lib.statements import Statement, Subject, extract, gather

__all__ = ["Statement", "Subject", "extract", "gather"]

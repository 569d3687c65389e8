"""Finds, without a model, where documents give different amounts, dates or versions for one subject."""

from quoth.statements.extraction import extract
from quoth.statements.gathering import Subject, gather
from quoth.statements.statement import VERSION, Statement

__all__ = ["VERSION", "Statement", "Subject", "extract", "gather"]

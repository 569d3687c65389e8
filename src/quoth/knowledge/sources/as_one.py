"""A site's pages lie in one source for each set of readers. People are shown them as one."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from quoth.knowledge.sources.status import SourceInfo, State
from quoth.platform.access.lookups import site_id
from quoth.platform.store.tables.connections import ALL_PAGES
from quoth.platform.store.tables.sources import Source

# The first of these that any part is in stands for all.
_STATES: tuple[State, ...] = ("failed", "pending", "ready", "off", "empty")


def grouped(sources: Iterable[Source]) -> list[list[Source]]:
    """Each source alone, but those of one site together. The first stands for the rest."""
    groups: dict[str | None, list[Source]] = {}
    for source in sources:
        groups.setdefault(site_id(source) or source.id, []).append(source)
    return [sorted(group, key=_precedence) for group in groups.values()]


def as_one(parts: Sequence[SourceInfo]) -> SourceInfo:
    """Several parts have no one revision."""
    if len(parts) == 1:
        return parts[0]
    holding = [part for part in parts if part.text_state != "empty"] or parts
    return replace(
        parts[0],
        revision=None,
        revision_label=None,
        files=sum(part.files for part in parts),
        text_state=min((part.text_state for part in holding), key=_STATES.index),
        search_state=min((part.search_state for part in holding), key=_STATES.index),
        vector_state=min((part.vector_state for part in holding), key=_STATES.index),
        synced_at=max((part.synced_at for part in parts if part.synced_at), default=None),
        error=next((part.error for part in parts if part.error), None),
        skipped=sorted((note for part in parts for note in part.skipped), key=lambda note: note.path),
        partly_read=[note for part in parts for note in part.partly_read],
        ambiguous=[file for part in parts for file in part.ambiguous],
    )


def _precedence(source: Source) -> tuple[bool, datetime, str]:
    """The one that takes Quoth's own grants, or else the oldest, so that a site keeps its id."""
    return source.external_id != ALL_PAGES, source.created_at, source.id

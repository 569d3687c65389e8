"""Refusing at once what the server cannot take on, or what would let one person crowd out the rest."""

from collections.abc import AsyncIterator
from contextlib import AbstractContextManager

from fastapi import Depends, FastAPI, Request

from quoth.base.errors import Unavailable
from quoth.interfaces.api.dependencies import Member
from quoth.platform.identity.at_once import AtOnce

# Each takes one of the 40 threads that all routes share. Agents send up to ten calls together.
SEARCHES_PER_PERSON = 12
# One for each tab in view, with room for connections that have died unnoticed.
STREAMS_PER_PERSON = 20


def limit_people(api: FastAPI) -> None:
    api.state.searches = AtOnce(SEARCHES_PER_PERSON, "searches running")
    api.state.streams = AtOnce(STREAMS_PER_PERSON, "event streams open")


def require_worker(request: Request) -> None:
    if not request.app.state.worker.is_running:
        raise Unavailable(
            "Quoth is not taking questions just now.", "Try again shortly.", code="runtime_unavailable"
        )


def searching(request: Request, person_id: str) -> AbstractContextManager[None]:
    searches: AtOnce = request.app.state.searches
    return searches.held_by(person_id)


async def _worker(request: Request, actor: Member) -> None:
    """It takes the member, so that a stranger is refused as one first."""
    require_worker(request)


async def _search(request: Request, actor: Member) -> AsyncIterator[None]:
    with searching(request, actor.person_id):
        yield


async def _stream(request: Request, actor: Member) -> AsyncIterator[None]:
    with request.app.state.streams.held_by(actor.person_id):
        yield


NEEDS_WORKER = [Depends(_worker)]
SEARCHES = [Depends(_search, scope="function")]
# Held until the response has ended.
STREAMS = [Depends(_stream, scope="request")]

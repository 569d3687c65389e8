"""`quoth memory`."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from quoth.interfaces.cli.terminal import AsJson, err, open_client, print_json, say

if TYPE_CHECKING:
    from quoth.knowledge.memory.facts import Fact, Related

app = typer.Typer(help="Private facts that answers take into account.", no_args_is_help=True)

_FORMATS = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y-%m-%dT%H:%M",
    "%Y-%m-%d %H:%M",
    "%Y-%m-%dT%H:%M:%S",
    "%Y-%m-%dT%H:%M:%S%z",
]
Starts = Annotated[
    datetime | None, typer.Option("--from", formats=_FORMATS, metavar="DATE", help="When it starts to hold.")
]
Ends = Annotated[
    datetime | None, typer.Option("--until", formats=_FORMATS, metavar="DATE", help="When it stops.")
]


@app.command()
def add(text: str, starts: Starts = None, ends: Ends = None, as_json: AsJson = False) -> None:
    """Remember something."""
    with open_client() as q:
        _report(q.memory.add(text, valid_from=starts, valid_until=ends), as_json)


@app.command()
def correct(
    memory_id: str, text: str, starts: Starts = None, ends: Ends = None, as_json: AsJson = False
) -> None:
    """Replace a memory. The old words stay in its history, and are never recalled again."""
    with open_client() as q:
        _report(q.memory.correct(memory_id, text, valid_from=starts, valid_until=ends), as_json)


@app.command()
def forget(memory_id: str, as_json: AsJson = False) -> None:
    """Erase a memory, with its history."""
    with open_client() as q:
        q.memory.forget(memory_id)
    print_json({"id": memory_id, "forgotten": True}) if as_json else say("Forgotten.")


@app.command()
def keep(memory_id: str, as_json: AsJson = False) -> None:
    """Settle a possible conflict by keeping both sides."""
    with open_client() as q:
        q.memory.keep_both(memory_id)
    print_json({"id": memory_id, "conflicts": []}) if as_json else say("Both are kept.")


@app.command("list")
def list_memories(
    words: Annotated[str, typer.Argument(help="Only those that hold these.")] = "", as_json: AsJson = False
) -> None:
    """List memories, newest first, with what they corrected and what they may conflict with."""
    with open_client() as q:
        memories = q.memory.list(words)
    if as_json:
        print_json({"memories": memories})
        return
    for memory in memories:
        _print(memory)
    if not memories:
        say(
            "No memories match." if words else "Nothing yet. Add one with `quoth memory add TEXT`.",
            "dim",
            err,
        )


def _report(memory: "Fact", as_json: bool) -> None:
    if as_json:
        print_json(memory)
        return
    _print(memory)
    if memory.conflicts:
        say(f"Correct or forget one of them, or keep both with `quoth memory keep {memory.id}`.", "dim", err)


def _print(memory: "Fact") -> None:
    state = "" if memory.state == "current" else f"{memory.state}, "
    say(f"{memory.id}  {memory.text}  ({state}{_interval(memory)})")
    for old in reversed(memory.corrects):
        say(f"    corrects: {old.text}  ({_interval(old)})", "dim")
    for other in memory.conflicts:
        say(f"    may conflict with {other.id}: {other.text}", "yellow")


def _interval(memory: "Related") -> str:
    until = f" until {memory.valid_until.astimezone():%Y-%m-%d}" if memory.valid_until else ""
    return f"from {memory.valid_from.astimezone():%Y-%m-%d}{until}"

"""`quoth wiki disagreements` and `quoth wiki dismiss`."""

from typing import TYPE_CHECKING, Annotated

import typer

from quoth.interfaces.cli.terminal import AsJson, Places, err, one_line, open_client, print_json, say

if TYPE_CHECKING:
    from quoth.knowledge.wiki.disagreements import WikiDisagreement


def disagreements(
    places: Places = None,
    dismissed: Annotated[bool, typer.Option("--dismissed", help="List those that were dismissed.")] = False,
    as_json: AsJson = False,
) -> None:
    """List where documents disagree, with both sides."""
    with open_client() as q:
        ids = q.scope(places) if places else None
        q.wiki.build([info.source_id for info in q.wiki.status(ids) if info.state != "ready"])
        found = q.wiki.disagreements(ids, dismissed=dismissed)
    if as_json:
        print_json({"disagreements": found})
        return
    for each in found:
        _print(each)
    if not found:
        say("None were dismissed." if dismissed else "No disagreements were found.", "dim", err)
    elif not dismissed and any(each.may_dismiss for each in found):
        say("If two passages do not disagree: quoth wiki dismiss ID", "dim", err)


def dismiss(
    disagreement: Annotated[str, typer.Argument(metavar="ID", help="From `quoth wiki disagreements`.")],
    undo: Annotated[bool, typer.Option("--undo", help="Show it again.")] = False,
) -> None:
    """Keep a disagreement out of answers and pages, for everyone, while its two sentences stand."""
    with open_client() as q:
        q.wiki.dismiss(disagreement, undo=undo)
    say("It is shown again." if undo else "Dismissed.")


def _print(found: "WikiDisagreement") -> None:
    from quoth.knowledge.wiki.gathering import VERDICTS

    say(found.id, "bold")
    for side in found.sides:
        say(one_line(f"  {side.source}: {side.path}:{side.start_line}{' (newer)' * side.is_newer}"), "cyan")
        say(one_line(f"    {side.text}"))
    if found.verdict:
        say(one_line(f"  A model's reading: {VERDICTS[found.verdict]}. {found.reason}"), "dim")

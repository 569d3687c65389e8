"""`quoth blame`, `owners`, `log` and `diff`."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.cells import cell_len
from rich.text import Text

from quoth.base.errors import InvalidInput, NotFound
from quoth.interfaces.cli.terminal import DEGRADED, AsJson, err, one_line, open_client, out, print_json, say

if TYPE_CHECKING:
    from quoth.interfaces.client.protocol import Client
    from quoth.service.history import ChangedFile, Comparison, PullRequest

ID_CHARACTERS = 10
SHOWN_AUTHORS = 10
UNRELEASED = "-"
_PATCH_STYLES = {"+": "green", "-": "red", "@": "cyan"}

Place = Annotated[
    str | None,
    typer.Option("--in", metavar="PATH|URL|SOURCE", help="The repository. Default: the one that you are in."),
]
AnyPath = Annotated[str, typer.Argument(metavar="[PATH]", help="A file or a folder.", show_default=False)]


def blame(
    lines: Annotated[str, typer.Argument(metavar="PATH[:LINE[-LINE]]")],
    place: Place = None,
    as_json: AsJson = False,
) -> None:
    """Show the commit that last changed each line, its pull request, and its first release."""
    from quoth.knowledge.retrieval.blame import EXPLANATIONS, line_range

    match = re.fullmatch(r"(.+):(\d[-–,\d]*)", lines)
    path, (first, last) = (match[1], line_range(match[2])) if match else (lines, (None, None))
    with open_client() as q:
        runs = q.blame(*_locate(q, place, path), first, last)
    if as_json:
        return print_json({"runs": runs})
    rows = []
    for run in runs:
        span = f"{run.start_line}-{run.end_line}" if run.end_line > run.start_line else str(run.start_line)
        said = EXPLANATIONS.get(run.standing) or run.summary or ""
        if run.commit and run.date:
            made = [run.commit[:ID_CHARACTERS], str(run.date.date()), run.author or ""]
            rows.append([span, *made, run.release or UNRELEASED, _number(run.pull_request), said])
        else:
            rows.append([span, "", "", "", "", "", said])
    _print_columns(rows)
    return _print_pull_requests(run.pull_request for run in runs)


def owners(path: str, place: Place = None, as_json: AsJson = False) -> None:
    """Show whom CODEOWNERS names for a file or a folder, and who has worked on it."""
    with open_client() as q:
        found = q.owners(*_locate(q, place, path))
    if as_json:
        return print_json(found)
    if found.codeowners is None:
        say("This source holds no CODEOWNERS file.")
    elif not found.rules:
        say(f"No line of {found.codeowners} covers it.")
    for rule in found.rules:
        section = f"[{rule.section}] " if rule.section else ""
        say(f"{section}{' '.join(rule.owners) or 'Nobody'} ({found.codeowners}:{rule.line}: {rule.pattern})")
    if people := found.contributors:
        counted = _count(sum(each.commits for each in people), "commit")
        say("")
        say(
            f"{_count(len(people), 'author')} of {'its' if found.is_complete else 'the latest'} {counted}:",
            "bold",
        )
    _print_columns(
        [f"{each.commits:>5,}", each.author, f"last on {each.last_date.date()}"]
        for each in people[:SHOWN_AUTHORS]
    )
    if len(people) > SHOWN_AUTHORS:
        say(f"Showing {SHOWN_AUTHORS}; --json shows all.", "dim", err)
    return None


def log(
    path: AnyPath = "",
    place: Place = None,
    query: Annotated[str | None, typer.Option(help="Text that was added, removed or in the message.")] = None,
    since: Annotated[str | None, typer.Option(help="A date, tag, branch or commit.")] = None,
    until: Annotated[str | None, typer.Option(help="A date, tag, branch or commit.")] = None,
    limit: Annotated[int, typer.Option(help="The most commits to show, up to 200.")] = 20,
    offset: Annotated[int, typer.Option(help="How many to skip.")] = 0,
    as_json: AsJson = False,
) -> None:
    """List commits, the newest first, with the pull request and the first release of each."""
    with open_client() as q:
        page = q.log(
            *_locate(q, place, path), query=query, since=since, until=until, offset=offset, limit=limit
        )
    if as_json:
        return print_json(page)
    _print_columns(
        [
            each.commit[:ID_CHARACTERS],
            str(each.date.date()),
            each.author,
            each.release or UNRELEASED,
            _number(each.pull_request),
            each.message.partition("\n")[0],
        ]
        for each in page.commits
    )
    _print_pull_requests(each.pull_request for each in page.commits)
    if not page.commits:
        say("No commits.", "dim", err)
    if page.next_offset:
        say(f"There are more; --offset {page.next_offset} goes on.", "dim", err)
    for code in page.degraded:
        say(DEGRADED[code], "dim", err)
    return None


def diff(
    revisions: Annotated[str, typer.Argument(metavar="BASE..TARGET", help="Or one commit.")],
    path: AnyPath = "",
    place: Place = None,
    patch: Annotated[bool, typer.Option("--patch", "-p", help="Show every file's changes.")] = False,
    as_json: AsJson = False,
) -> None:
    """Compare two tags, branches or commits: totals, the change log and the files. With PATH, its changes."""
    if "..." in revisions:
        raise InvalidInput("Quoth compares the two revisions themselves.", "Write two dots: BASE..TARGET.")
    first, dots, second = revisions.partition("..")
    base, target = (first or "HEAD", second or "HEAD") if dots else (None, first)
    with open_client() as q:
        source, inner = _locate(q, place, path)
        whole = q.diff(source, base, target, inner)
        while whole.next_offset:
            # By commit, as a branch may move between pages.
            page = q.diff(source, whole.base, whole.target, inner, offset=whole.next_offset)
            whole.files, whole.next_offset = whole.files + page.files, page.next_offset
    if as_json:
        print_json(whole)
    else:
        _print_comparison(whole, with_patches=patch or bool(path))


def _locate(q: "Client", place: str | None, path: str) -> tuple[str, str]:
    """A source's id, and the path within it. As for Git, a path in a checkout counts from where one stands."""
    sources = q.sources(q.scope([place])) if place else [each for each in q.sources() if each.kind == "git"]
    typed = Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib's raises for a name like "~drafts")
    on_disk = Path(os.path.realpath(typed.parent), typed.name) if typed.name != ".." else typed.resolve()
    folders = {Path(each.location, each.subfolder): each for each in reversed(sources)}
    if folder := next((each for each in (on_disk, *on_disk.parents) if each in folders), None):
        source = folders[folder]
        if not (place and Path(place).is_dir()):
            # So that line numbers are those of the file as it is now.
            q.refresh(source.id)
        is_from_here = bool(path) and (os.path.lexists(on_disk) or not (place or (folder / path).exists()))
        return source.id, on_disk.relative_to(folder).as_posix() if is_from_here else path
    if not sources:
        raise NotFound("There is no Git source yet.", "Name a repository with --in, such as `--in .`.")
    is_in_checkout = any(os.path.lexists(each / ".git") for each in (on_disk, *on_disk.parents))
    # A source that follows a URL may be this very repository. One in another folder is not.
    if not place and is_in_checkout and all(folder.is_absolute() for folder in folders):
        raise NotFound("This repository is not a source.", "Add it with `--in .`, or name another with --in.")
    if len(sources) > 1:
        names = ", ".join(each.name for each in sources[:10])
        raise InvalidInput("There are several Git sources.", f"Choose one with --in: {names}.")
    if not place:
        say(f"In {sources[0].name}:", "dim", err)
    return sources[0].id, path


def _number(pull: "PullRequest | None") -> str:
    return f"#{pull.number}" if pull else ""


def _print_pull_requests(pulls: Iterable["PullRequest | None"]) -> None:
    for pull in {pull.number: pull for pull in pulls if pull}.values():
        say("")
        say(one_line(f"Pull request #{pull.number}: {pull.title}  {pull.url or ''}"))
        for issue in pull.closed:
            say("  " + one_line(f"closed issue #{issue.number}: {issue.title}  {issue.url or ''}"))


def _print_comparison(comparison: "Comparison", *, with_patches: bool) -> None:
    if totals := comparison.totals:
        lines = (
            "lines not counted" if totals.added is None else f"+{totals.added:,} -{totals.removed:,} lines"
        )
        commits = "commits not counted" if totals.commits is None else _count(totals.commits, "commit")
        say(f"{_count(totals.files, 'file')}, {lines}, {commits}", "bold")
    for file in comparison.files:
        if with_patches or file.is_change_log:
            say("")
            say("  ".join(_file_row(file)), "magenta")
            for line in (file.patch or "").removesuffix("\n").split("\n"):
                say(line, _PATCH_STYLES.get(line[:1], ""))
    if comparison.files and not with_patches:
        say("")
        _print_columns(map(_file_row, comparison.files))
        say("Name a path, or add --patch, for the changes themselves.", "dim", err)


def _file_row(file: "ChangedFile") -> list[str]:
    lines = "no patch" if file.patch is None else f"+{file.added} -{file.removed}"
    return [file.status, lines, f"{file.old_path} → {file.path}" if file.old_path else file.path]


def _print_columns(rows: Iterable[Sequence[str]]) -> None:
    table = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    for row in table:
        cells = (
            cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True) if width
        )
        out.print(Text("  ".join(cells).rstrip()), soft_wrap=True)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"

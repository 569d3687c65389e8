"""`quoth ask`, `quoth show` and `quoth verify`."""

import os
import select
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from quoth.base.errors import InvalidInput
from quoth.interfaces.cli.claims import ClaimPrinter
from quoth.interfaces.cli.terminal import (
    FAILED,
    INTERRUPTED,
    NOTHING_FOUND,
    AsJson,
    Places,
    err,
    open_client,
    print_json,
    say,
)
from quoth.interfaces.cli.verified import remind_keeper

MAX_PIPED_BYTES = 400_000
# A pipe that was merely inherited may never be written to or closed.
PIPE_PATIENCE_SECONDS = 0.2

OUTDATED = 1
_EXIT_CODES = {"completed": 0, "no_answer": NOTHING_FOUND, "failed": FAILED, "canceled": INTERRUPTED}


def ask(
    question: Annotated[
        str, typer.Argument(help="Leave out, or give -, to read it from standard input.")
    ] = "-",
    piped: Annotated[
        str | None, typer.Argument(metavar="[-]", help="Wait for piped text to add to it.")
    ] = None,
    places: Places = None,
    model: Annotated[str | None, typer.Option(help="A model's name, or `quotes` for none.")] = None,
    reasoning: Annotated[str | None, typer.Option(help="One of the model's reasoning levels.")] = None,
    follow_up: Annotated[
        bool, typer.Option("--continue", "-c", help="Follow up your latest conversation.")
    ] = False,
    conversation: Annotated[
        str | None, typer.Option(metavar="ID", help="Follow up this conversation.")
    ] = None,
    anyway: Annotated[bool, typer.Option("--anyway", help="Pass over a verified answer.")] = False,
    as_json: AsJson = False,
) -> None:
    """Answer a question, with citations. Exits with 0 if answered, 1 if there is no answer, 2 on failure."""
    if piped not in (None, "-"):
        raise InvalidInput("The question came as several arguments.", "Put it in quotes.")
    printer = ClaimPrinter()
    on_claims = None if as_json else printer.listener()
    with _saying_if_canceled(as_json), printer.breaking_off(), open_client() as q:
        question = _with_piped_text(question, wait=piped is not None)
        if follow_up and conversation is None:
            if not (latest := q.conversations(1)):
                raise InvalidInput("There is no conversation to continue.", "Ask without --continue.")
            conversation = latest[0].id
        if conversation is None:
            q.check_question(question, model)
            places = q.parts(places) if places else None
        answer = q.ask(
            question,
            places,
            model,
            reasoning=reasoning,
            conversation=conversation,
            on_claims=on_claims,
            anyway=anyway,
        )
        model_output = q.debug_output(answer.id) if answer.error else None
    if as_json:
        print_json(answer)
    else:
        from quoth.interfaces.cli.rendering import print_answer, print_usage

        if answer.status in ("completed", "no_answer"):
            print_answer(answer, printer.rest_of(answer.text))
        else:
            printer.break_off()
        print_usage(answer)
    for line in (model_output or "").splitlines():
        say(line, "dim", err)
    if error := answer.error:
        say(f"Error: {error.message} {error.remedy} [{error.code}, {answer.id}]", "red", err)
    raise typer.Exit(_EXIT_CODES[answer.status])


def show(citation_id: str, as_json: AsJson = False) -> None:
    """Open a citation at the revision it was read at, and say whether its lines have changed."""
    with open_client(quiet=frozenset({"fetching", "reading_files"})) as q:
        citation = q.show(citation_id)
    if as_json:
        print_json(citation)
    else:
        from quoth.interfaces.cli.rendering import print_citation, print_freshness

        print_citation(citation, before=citation.before, after=citation.after)
        print_freshness(citation)


def verify(
    sources: Annotated[
        list[str] | None, typer.Option("--in", metavar="PATH|URL|SOURCE", help="Only citations of these.")
    ] = None,
    conversation: Annotated[str | None, typer.Option(metavar="ID", help="Only this conversation.")] = None,
    sync: Annotated[bool, typer.Option(help="Sync the cited sources first.")] = True,
    as_json: AsJson = False,
) -> None:
    """Check stored answers against their sources. Exits with 1 if cited lines have changed or are gone."""
    with open_client(quiet=frozenset({"reading_files"})) as q:
        verification = q.verify(q.scope(sources) if sources else None, conversation=conversation, sync=sync)
        remind_keeper(q)
    if as_json:
        print_json(verification)
    else:
        from quoth.interfaces.cli.rendering import print_verification

        print_verification(verification)
    for name, reason in verification.unsynced.items():
        say(f"Error: {name} could not be synced, so it was checked as last read. {reason}", "red", err)
    raise typer.Exit(OUTDATED if verification.outdated else FAILED if verification.unsynced else 0)


@contextmanager
def _saying_if_canceled(as_json: bool) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        if as_json:
            print_json({"status": "canceled", "text": "", "citations": [], "warnings": []})
        say("Stopped.", "dim", err)
        raise


def _with_piped_text(question: str, *, wait: bool) -> str:
    """Piped text is the question, or follows it: `cat error.log | quoth ask "Why does this fail?"`."""
    from quoth.lib.documents import decode

    is_only_piped = question == "-"
    if sys.stdin is None or sys.stdin.isatty() or not (is_only_piped or wait or _has_piped_text()):
        return "" if is_only_piped else question
    data = sys.stdin.buffer.read(MAX_PIPED_BYTES + 1)
    if len(data) > MAX_PIPED_BYTES:
        raise InvalidInput(
            f"More than {MAX_PIPED_BYTES:,} bytes were piped in.", "Pipe the part that matters."
        )
    if (piped := decode(data)) is None:
        raise InvalidInput(
            "What was piped in is not text.", "To ask about a document, give its folder with --in."
        )
    return piped if is_only_piped else f"{question}\n\n{piped}"


def _has_piped_text() -> bool:
    if stat.S_ISREG(os.fstat(sys.stdin.fileno()).st_mode) or sys.platform == "win32":
        return True
    if select.select([sys.stdin], [], [], PIPE_PATIENCE_SECONDS)[0]:
        return True
    say("Nothing has been piped in yet, so it is left out. Put - after the question to wait.", "dim", err)
    return False

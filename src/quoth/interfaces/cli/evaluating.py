"""`quoth eval`."""

import dataclasses
from pathlib import Path
from typing import Annotated

import typer

from quoth.interfaces.cli.terminal import AsJson, open_local, print_json, say


def eval(
    questions: Annotated[Path, typer.Argument(metavar="QUESTIONS.jsonl")],
    corpora: Annotated[Path, typer.Option(help="A folder with one folder for each corpus.")],
    model: Annotated[str, typer.Option(help="The model that answers.")] = "quotes",
    search_only: Annotated[bool, typer.Option("--search-only", help="Do not ask for answers.")] = False,
    no_embed: Annotated[bool, typer.Option("--no-embed", help="Search by words alone.")] = False,
    as_json: AsJson = False,
) -> None:
    """Measure search and answers on labelled questions."""
    from quoth.interfaces.evaluation import evaluate, read_questions

    labelled = read_questions(questions)
    with open_local(quiet=frozenset({"searching", "reading", "listing", "asking", "repairing"})) as q:
        q.check_question(labelled[0].question, model)
        report = evaluate(q, labelled, corpora, model=model, embed=not no_embed, answer=not search_only)
    if as_json:
        print_json(report)
        return
    for name, value in dataclasses.asdict(report).items():
        if value not in (None, []):
            say(f"{name:<18}{', '.join(value) if isinstance(value, list) else value}")

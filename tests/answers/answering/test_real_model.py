"""Opt-in: a real model answers about a checkout of Flask 3.1. docs/development.md says how to run it."""

import os
import re

import pytest

import quoth
from quoth.answers.answering.markers import CITATION_LINK
from tests.support.rules import REQUIREMENTS

pytestmark = pytest.mark.real_model

# Each question, with what a right answer and the passage that it cites must both say.
FACTS = {
    "How long does a permanent session last by default?": r"\b31\b",
    "What is the default port of the development server?": r"\b5000\b",
    "Which environment variable tells the flask command where the application is?": r"FLASK_APP",
    "Which hash function signs the session cookie by default?": r"sha-?1",
    "What is the default value of MAX_COOKIE_SIZE?": r"\b4,?093\b",
    "Which template engine does Flask use?": r"jinja",
    "Which status code does redirect use by default?": r"\b302\b",
    "What is the default value of MAX_FORM_PARTS?": r"\b1[,_]?000\b",
    "Which package must be installed to load .env files?": r"python-dotenv",
    "What is the default category of a flashed message?": r"""["'`]message["'`]""",
    "Which library provides Flask's signals?": r"blinker",
    "Which exception is raised when a request is larger than MAX_CONTENT_LENGTH?": r"RequestEntityTooLarge|413",
}
LEAST_RIGHT = 8
CLEAN_FAILURES = {*REQUIREMENTS, "resource_exhausted", "deadline_exceeded"}


def setting(name):
    return os.environ.get(f"QUOTH_TEST_{name}") or pytest.skip(f"QUOTH_TEST_{name} is not set")


@pytest.fixture
def flask(home, monkeypatch):
    monkeypatch.setenv("QUOTH_TURN_DEADLINE_SECONDS", "600")
    with quoth.open(home) as q:
        for answerer in ("quick", "explore"):
            q.add_model(
                answerer,
                answerer=answerer,
                profile=os.environ.get("QUOTH_TEST_MODEL_PROFILE", "ollama"),
                base_url=setting("MODEL_URL"),
                model_id=setting("MODEL_ID"),
                context_window=int(setting("MODEL_WINDOW")),
            )
        q.add(setting("FLASK"), embed=False)
        yield q


def test_quick_answers_rightly_and_cites_passages_that_say_so(flask):
    right, miscited = [], []
    for question, fact in FACTS.items():
        answer = flask.ask(question, model="quick")
        print(f"{question}\n  {answer.status}: {CITATION_LINK.sub('', answer.text)!r} {answer.warnings}")
        assert answer.status in ("completed", "no_answer"), answer.error
        passages = {citation.id: citation.text for citation in answer.citations}
        for claim in filter(None, answer.text.split("\n\n")):
            cited = "\n".join(passages[link[2]] for link in CITATION_LINK.finditer(claim))
            if re.search(fact, CITATION_LINK.sub("", claim), re.IGNORECASE):
                (right if re.search(fact, cited, re.IGNORECASE) else miscited).append(question)

    print(f"{len(set(right))} of {len(FACTS)} right")
    assert not miscited
    assert len(set(right)) >= LEAST_RIGHT


def test_explore_ends_in_an_answer_or_a_named_failure(flask):
    question = next(iter(FACTS))

    answer = flask.ask(question, model="explore")

    print(f"{question}\n  {answer.status}: {answer.text!r} {answer.error} {answer.usage}")
    if answer.status == "failed":
        assert answer.error.code in CLEAN_FAILURES
        assert (answer.text, answer.citations) == ("", [])
    else:
        assert answer.status in ("completed", "no_answer")
        assert "knowledge_" not in answer.text

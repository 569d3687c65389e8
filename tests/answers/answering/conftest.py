import pytest

from tests.support.model_server import call, completion


@pytest.fixture
def ask(q, repo, model):
    """Ask about the shop, of a model that plays these steps. `files` are committed first."""

    def ask(*steps, question="How large can a cart be?", files=None, **entry):
        if files:
            repo.commit(files)
        if not q.sources():
            q.add(repo)
        name = f"scripted-{len(q.models())}"
        model.add_to(q, name, **entry)
        model.script(*steps)
        return q.ask(question, model=name)

    return ask


@pytest.fixture
def run(ask, model):
    """The results of these calls, each made in a reply of its own."""

    def run(*calls, **options):
        answer = ask(*map(completion, calls), completion(call("no_answer")), **options)
        assert answer.status == "no_answer", answer.error
        return model.requests[-1].results

    return run


@pytest.fixture
def steps(q):
    """The progress that is reported."""
    reported = []
    q.progress = reported.append
    return reported

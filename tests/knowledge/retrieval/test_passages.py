import pytest

from quoth.base.errors import NotFound
from tests.support.model_server import answer, read
from tests.support.sources import cite

LINES = "one\ntwo\nthree\nfour\n"


@pytest.mark.parametrize(
    ("edit", "state", "place"),
    [
        ({"other.txt": "x"}, "same", ("a.txt", 2)),
        ({"a.txt": LINES + "five\n"}, "same", ("a.txt", 2)),
        ({"a.txt": LINES.replace("\n", "\r\n")}, "same", ("a.txt", 2)),
        ({"a.txt": "zero\n" + LINES}, "moved", ("a.txt", 3)),
        ({"a.txt": None, "b.txt": LINES}, "moved", ("b.txt", 2)),
        ({"a.txt": LINES.replace("three", "3")}, "changed", (None, None)),
        ({"a.txt": None}, "gone", (None, None)),
    ],
)
def test_show_keeps_the_cited_lines_and_says_what_became_of_them(q, repo, model, edit, state, place):
    commit = repo.commit({"a.txt": LINES})
    model.add_to(q)
    model.script(read("a.txt", 2, 3), answer("Two, then three [R1]."))
    citation = cite(q, "What follows one?", q.scope([repo]))
    repo.write(edit)

    shown = q.show(citation.id)

    assert (shown.text, shown.revision) == ("two\nthree", commit)
    assert (shown.state, shown.changed) == (state, state in ("changed", "gone"))
    assert (shown.current_path, shown.current_start_line) == place


def test_an_unknown_citation_is_not_found(q):
    with pytest.raises(NotFound):
        q.show("cit_nothing")

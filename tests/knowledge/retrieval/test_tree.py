import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quoth.base.errors import InvalidInput
from quoth.platform.access.lookups import sources_for
from tests.support.repository import write_files


def test_an_excerpt_is_exactly_the_lines_that_it_names(q, tmp_path):
    choose = random.Random(1)
    # Only \n ends a line, as in Git and in editors.
    pieces = ["word", "价格", " ", "\f", "\u2028", "é", "x" * 40]
    files = {
        f"{number}.txt": [
            "start" + "".join(choose.choices(pieces, k=choose.randrange(5))) for _ in range(length)
        ]
        for number, length in enumerate((1, 2, 7, 8, 1200))
    }
    texts = {name: "\n".join(lines) + "\n" * (len(lines) % 2) for name, lines in files.items()}
    q.add(write_files(tmp_path / "notes", texts))
    with q.app.database.read() as db:
        [tree] = q.app.trees.current(db, sources_for(db, q.actor, "read"))
    numbers = st.integers(-1, 10) | st.integers(990, 1300)

    @given(st.sampled_from(sorted(files)), numbers, numbers, st.integers(1, 200) | st.just(10**6))
    def check(name, start, end, room):
        lines = files[name]
        if not 1 <= start <= min(end, len(lines)):
            with pytest.raises(InvalidInput):
                tree.open(name).excerpt(start, end, room)
            return
        evidence = tree.open(name).excerpt(start, end, room)
        last = min(end, len(lines), start + 999)
        named = "\n".join(lines[start - 1 : evidence.end_line])
        assert evidence.start_line == start <= evidence.end_line <= last
        assert len(evidence.text.encode()) <= room
        assert evidence.text == named or (evidence.end_line == start and named.startswith(evidence.text))
        if evidence.end_line < last:
            assert len("\n".join(lines[start - 1 : evidence.end_line + 1]).encode()) > room

    check()

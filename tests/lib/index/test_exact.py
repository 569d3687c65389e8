import os
import random
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quoth.base.errors import InvalidInput
from quoth.lib.index import exact, trigrams
from quoth.lib.index.corpus import Target
from quoth.lib.index.filters import PathFilter
from quoth.lib.index.patterns import Pattern
from quoth.lib.index.searcher import Searcher
from tests.lib.index.support import Builder, MemoryCorpus, filler, paths, places

EVERYTHING = 10**9
PIECES = [
    "foo",
    "Foo",
    "bar",
    "ba",
    "a",
    "o",
    "_",
    " ",
    "\t",
    ".",
    "*",
    "(",
    "12",
    "é",
    "漢字",
    "😀",
    "\f",
    "\u2028",
]


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    """The same random files in a Git repository and in an index with many small blocks."""
    chance = random.Random(3)
    contents = {"empty.txt": "", "long line.txt": "x" * 70_000 + "foo\nbar"}
    for number in range(60):
        ending = chance.choice(["\n", "\r\n"])
        lines = [
            "".join(chance.choices(PIECES, k=chance.randrange(7))) for _ in range(chance.randrange(1, 9))
        ]
        contents[f"f{number}.{chance.choice(['py', 'md', 'c'])}"] = ending.join(lines) + chance.choice(
            ["", ending]
        )
    folder = tmp_path_factory.mktemp("repository")
    for path, text in contents.items():
        (folder / path).write_bytes(text.encode())
    subprocess.run(["git", "init", "-q", folder], check=True)
    subprocess.run(["git", "-C", folder, "-c", "core.autocrlf=false", "add", "."], check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(trigrams, "BLOCK_CHARACTERS", 20)
        return folder, Builder(tmp_path_factory.mktemp("index")).index(contents), Searcher()


def git_grep(folder, contents, *options):
    command = ["git", "-C", folder, "grep", "--cached", "-anz", *options]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"LC_ALL": "C.UTF-8"}, check=False)
    assert done.returncode in (0, 1), done.stderr
    rows = [line.split("\0") for line in done.stdout.decode().split("\n")[:-1]]
    # Some versions of Git find an empty line after a file's last line feed.
    return sorted(
        (path, int(number), text)
        for path, number, text in rows
        if text or int(number) <= contents[path].count("\n")
    )


def found(sample, pattern, **options):
    results = sample[2].exact([sample[1]], pattern, limit=EVERYTHING, **options)
    assert results.total == len(results.matches) and results.total_is_exact and not results.truncated
    return sorted((match.path, match.start_line, match.text) for match in results.matches)


@settings(max_examples=80)
@given(st.lists(st.sampled_from([*PIECES, "\r", "É"]), min_size=1, max_size=3).map("".join), st.booleans())
def test_exact_search_finds_the_lines_that_git_grep_finds(sample, text, ignore_case):
    expected = git_grep(sample[0], sample[1].corpus.contents, "-Fi" if ignore_case else "-F", "-e", text)
    assert found(sample, text, ignore_case=ignore_case) == expected


def regexes(atoms, repeats, groups=("(",)):
    def extend(inner):
        group = st.tuples(
            st.sampled_from(groups), st.lists(inner, min_size=1, max_size=3), st.sampled_from(repeats)
        )
        return st.one_of(
            st.lists(inner, min_size=2, max_size=3).map("".join),
            group.map(lambda parts: f"{parts[0]}{'|'.join(parts[1])}){parts[2]}"),
        )

    repeated = st.tuples(st.sampled_from(atoms), st.sampled_from(repeats)).map("".join)
    body = st.recursive(repeated, extend, max_leaves=5)
    return st.tuples(st.sampled_from(["", "", "^"]), body, st.sampled_from(["", "", "$"])).map("".join)


SHARED_ATOMS = [
    "foo",
    "Foo",
    "bar",
    "ba",
    "o",
    "_",
    " ",
    "漢字",
    "é",
    ".",
    r"\.",
    r"\(",
    "[ab]",
    "[^a]",
    "[0-9]",
]
REPEATS = ["", "", "", "", "?", "*", "+", "{2}", "{0,2}"]


@settings(max_examples=120)
@given(regexes(SHARED_ATOMS, REPEATS))
def test_regex_search_finds_the_lines_that_git_grep_finds(sample, pattern):
    # The C library's matcher is quadratic on the long line.
    expected = git_grep(sample[0], sample[1].corpus.contents, "-E", "-e", pattern, "--", "f*")
    assert found(sample, pattern, regex=True, paths=PathFilter(["f*"])) == expected


RE2_ATOMS = [
    r"\x66oo",
    r"\x{66}oo",
    r"\146oo",
    r"\pL",
    r"\p{Han}",
    r"\w",
    r"\bbar",
    r"\Qfoo\E",
    "[]a]",
    r"[\]o]",
]
RE2_ATOMS += [
    "[[:alpha:]]",
    "[^[:space:]]",
    "o(?i)",
    "o{,2}",
    "o{01}",
    "(?i:FOO)",
    r"\Afoo",
    r"bar\z",
    "[]-o]",
]


@settings(max_examples=200)
@given(
    regexes(SHARED_ATOMS + RE2_ATOMS, [*REPEATS, "+?", "??", "{1,}"], ("(", "(?:", "(?P<n>")), st.booleans()
)
def test_the_index_never_hides_a_regex_match(sample, pattern, ignore_case):
    scan = Pattern(pattern, regex=True, ignore_case=ignore_case)
    contents = sample[1].corpus.contents
    expected = sorted((path, *line) for path, text in contents.items() for line in scan.lines(text))
    assert found(sample, pattern, regex=True, ignore_case=ignore_case) == expected


def test_case_folding_beyond_ascii(searcher, build):
    target = build.index({"a.txt": "ΟΔΟΣ\n273 \u212aelvin\nSTRASSE\n"})
    for pattern, lines in [("οδος", [1]), ("kelvin", [2]), ("straße", [])]:
        assert [m.start_line for m in searcher.exact([target], pattern, ignore_case=True).matches] == lines


def test_only_files_that_could_match_are_read(searcher, build):
    target = build.index(filler(50) | {"a.py": "retry_budget = 3\n", "b.py": "retry_limit = 4\n"})
    target.corpus.read.clear()
    assert paths(searcher.exact([target], r"retry_(budget|limit)\s*=", regex=True)) == ["a.py", "b.py"]
    assert searcher.exact([target], "absent_term").matches == []
    assert target.corpus.read == ["a.py", "b.py"]


@pytest.mark.parametrize("indexed", [True, False])
def test_definitions_come_first_and_source_before_the_rest(searcher, build, indexed):
    contents = {
        "a/locale/de/app.po": 'msgid "charge"\n',
        "a/schema_pb2.py": "charge\n",
        "a/tests/test_pay.py": "charge(1)\n",
        "b/cart.py": "class Cart:\n    def total(self):\n        charge(2)\n",
        "c/extra.py": "def charge_twice():\n    pass\n",
        "docs/pay.md": "# Paying\n\nCall charge.\n",
        "z/pay.py": "# charge a card\ndef charge(amount):\n    pass\n",
    }
    target = build.index(contents) if indexed else Target(MemoryCorpus(contents))
    results = searcher.exact([target], "charge")
    expected = [("z/pay.py", 2), ("c/extra.py", 1), ("b/cart.py", 3), ("z/pay.py", 1), ("docs/pay.md", 3)]
    expected += [("a/tests/test_pay.py", 1), ("a/locale/de/app.po", 1), ("a/schema_pb2.py", 1)]
    assert places(results) == expected
    scopes = [
        match.scope and (match.scope.name, match.scope.start_line, match.scope.end_line)
        for match in results.matches
    ]
    assert scopes[:5] == [("charge", 2, 3), ("charge_twice", 1, 2), ("total", 2, 3), None, ("Paying", 1, 3)]
    for limit in range(1, len(expected) + 1):
        shorter = searcher.exact([target], "charge", limit=limit)
        assert (places(shorter), shorter.truncated) == (expected[:limit], limit < len(expected))


def test_a_common_term_stops_early_unless_asked_to_count(searcher, build):
    target = build.index(filler(200) | {"z.py": "# upkeep\n" * 7})
    target.corpus.read.clear()
    quick = searcher.exact([target], "upkeep", limit=5)
    assert len(target.corpus.read) < 10
    assert (len(quick.matches), quick.truncated, quick.total_is_exact, quick.degraded) == (5, True, False, [])
    counted = searcher.exact([target], "upkeep", limit=5, count_all=True)
    assert counted.matches == quick.matches
    assert (counted.total, counted.total_is_exact, counted.file_counts[0]) == (207, True, (0, "z.py", 7))


def test_a_scan_says_when_it_stopped(searcher, build, monkeypatch):
    target = build.index(filler(20))
    assert searcher.exact([target], r"\d{9}", regex=True).degraded == []
    assert searcher.exact([target], r"\d", regex=True, should_stop=lambda: True).degraded == ["scan_stopped"]
    monkeypatch.setattr(exact, "SCAN_SECONDS", -1)
    stopped = searcher.exact([target], r"\d{9}", regex=True)
    assert (stopped.degraded, stopped.total_is_exact) == (["scan_stopped"], False)


def test_a_backtracking_trap_finishes(searcher, build):
    target = build.index({"a.txt": "a" * 50_000 + "!\n"})
    assert searcher.exact([target], "^(a+)+$", regex=True).matches == []


def test_no_match_spans_lines_and_a_pattern_of_several_lines_matches_each(searcher, build):
    target = build.index({"a.txt": "one\ntwo\nthree\n"})
    assert searcher.exact([target], r"one\stwo|one[^x]two|(?s)one.two", regex=True).matches == []
    assert places(searcher.exact([target], "one\nthree\n")) == [("a.txt", 1), ("a.txt", 3)]


def test_odd_text_and_paths_across_targets(searcher, build):
    first = build.index({"文 *\n.txt": "nul\0 and \ud800 needle\n"})
    second = build.index({"a.txt": "needle"})
    results = searcher.exact([first, second], "NEEDLE", ignore_case=True)
    assert [(m.target, m.text) for m in results.matches] == [(1, "needle"), (0, "nul\0 and \ud800 needle")]


@pytest.mark.parametrize("pattern", ["", "(", "a)(b", r"(a)\1", "(?=a)", "a{1001}", "x" * 10_001])
def test_a_bad_pattern_is_refused(searcher, pattern):
    with pytest.raises(InvalidInput):
        searcher.exact([], pattern, regex=True)

import pytest

from quoth.base.errors import InvalidInput
from quoth.lib.index.corpus import Target
from quoth.lib.index.filters import PathFilter
from tests.lib.index.support import MemoryCorpus, paths


@pytest.mark.parametrize(
    ("glob", "matching", "others"),
    [
        ("*.py", ["a.py", "x/y/.b.py", "new\nline.py"], ["a.pyc", "apy"]),
        ("src/**", ["src/a", "src/x/y"], ["lib/src/a", "srcs/a"]),
        ("./src/*.c", ["src/a.c"], ["src/x/a.c"]),
        ("docs", ["docs", "docs/a", "x/docs/a"], ["docs2/a"]),
        ("docs/", ["docs/a", "x/docs/a"], ["docs"]),
        ("/build", ["build/a"], ["x/build/a"]),
        ("a/**/b", ["a/b", "a/x/y/b"], ["ab", "x/a/b"]),
        ("{src/*.{c,h},*.md}", ["src/a.h", "x/a.md"], ["x/src/a.c"]),
        ("v[0-9][!a]?", ["v1b漢"], ["v1ac", "v1/c"]),
        (r"\*.txt", ["*.txt"], ["a.txt"]),
        ("app/[id]/page.tsx", ["app/[id]/page.tsx"], ["app/x/page.tsx"]),
        ("!tests", ["src/a"], ["tests/a"]),
        ("*a" * 200 + "b", ["a" * 300 + "b"], ["a" * 3000]),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_globs(glob, matching, others):
    assert list(filter(PathFilter([glob]).matches, matching + others)) == matching


def test_an_exclusion_wins():
    assert list(filter(PathFilter(["*.py"], ["tests/"]).matches, ["a.py", "tests/a.py"])) == ["a.py"]


@pytest.mark.parametrize("glob", ["", "!", "a[", "{a,b", "[z-a]", "a\\", "{a,b}" * 20, "x" * 1001])
def test_a_bad_glob_is_refused(glob):
    with pytest.raises(InvalidInput):
        PathFilter([glob])


def test_a_filter_that_matches_nothing_finds_nothing(searcher, build):
    targets, nothing = [build.index({"needle.py": "needle\n"})], PathFilter(["*.rs"])
    for search in (searcher.exact, searcher.ranked, searcher.names):
        assert paths(search(targets, "needle")) == ["needle.py"]
        assert search(targets, "needle", paths=nothing).matches == []


@pytest.mark.parametrize("indexed", [True, False])
def test_file_names_rank_by_how_well_they_fit(searcher, build, indexed):
    expected = ["src/App.py", "tests/app.py", "apple.txt", "my_app.js", "app/x.c"]
    contents = dict.fromkeys([*expected, "other.py"], "")
    targets = [build.index(contents) if indexed else Target(MemoryCorpus(contents))]
    assert paths(searcher.names(targets, "app")) == expected
    assert paths(searcher.names(targets, "A*.PY")) == expected[:2]
    first = searcher.names(targets, "app", limit=2)
    assert (first.total, first.truncated) == (5, True)

"""The exploring tools, as a model meets them over HTTP."""

import json
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.model_server import answer, call, completion, read

ESCAPED = {0x2028: "\\u2028", 0x85: "\\u0085", 0x0B: "\\u000b"}
LARGE = {"context_window": 1_000_000}


def reading(path, start=1, end=1000, root="r1"):
    return call("read", root=root, path=path, start_line=start, end_line=end)


def size(result):
    return len(json.dumps(result, ensure_ascii=False, separators=(",", ":")).encode())


def shown_lines(result):
    return [line for file in result["hits"] for each in file["passages"] for line in each["text"].split("\n")]


def test_search_has_four_modes_and_the_best_hits_come_with_their_code(run):
    ranked, exact, other_case, any_case, regex, files = run(
        call("search", query="when are refunds accepted"),
        call("search", query="len(cart)", mode="exact"),
        call("search", query="max_items", mode="exact"),
        call("search", query="max_items", mode="exact", ignore_case=True),
        call("search", query=r"^MAX_\w+ = \d+", mode="regex"),
        call("search", query="cart.py", mode="files"),
    )

    assert "7: Refunds are accepted within 30 days of delivery." in shown_lines(ranked)
    [match] = exact["hits"]
    assert (match["root"], match["path"]) == ("r1", "src/cart.py")
    assert [line.partition(":")[0] for line in shown_lines(exact)] == list("12345678")
    assert other_case["hits"] == []
    assert [result["total"] for result in (exact, other_case, any_case, regex)] == [1, 0, 2, 1]
    assert files["hits"] == [{"file": match["file"], "root": "r1", "path": "src/cart.py"}]


def test_search_narrows_by_globs_and_exclusions(run):
    results = run(
        call("search", query="needle", mode="exact", globs=["*.py"]),
        call("search", query="needle", mode="exact", exclude=["lib/**"]),
        call("search", query="needle", globs=["*.py"], exclude=["lib/**"]),
        files={"a.py": "needle", "b.md": "needle", "lib/c.py": "needle"},
    )

    paths = [sorted(match["path"] for match in result["hits"]) for result in results]
    assert paths == [["a.py", "lib/c.py"], ["a.py", "b.md"], ["a.py"]]


def test_a_broad_search_stops_at_50_matches_with_totals_and_a_hint(run):
    result, rest = run(
        call("search", query="needle", mode="exact"),
        call("search", query="needle", mode="exact", offset=50),
        files={"a.txt": "needle\n" * 70, "b.txt": "needle\n" * 5},
    )

    assert (len(shown_lines(result)), result["next_offset"], result["total"]) == (50, 50, 75)
    assert shown_lines(rest) == [f"{n}: needle" for n in (*range(51, 71), *range(1, 6))]
    assert "next_offset" not in rest
    assert [(file["path"], file["hits"]) for file in result["files"]] == [("a.txt", 70), ("b.txt", 5)]
    assert "Narrow" in result["hint"]


def test_a_search_result_stops_at_32_kib_and_previews_show_the_match(run):
    line = f"{'😀' * 400} needle {'😀' * 400}\n"

    [result] = run(call("search", query="needle", mode="exact"), files={"a.txt": line * 50}, **LARGE)

    assert 30_000 < size(result) <= 32 * 1024
    assert (result["more"], result["total"]) == (True, 50)
    assert all("needle" in line for line in shown_lines(result))


def test_a_broad_ranked_search_says_that_there_is_more(run):
    [result] = run(call("search", query="needle"), files={f"{n}.txt": f"needle {n}" for n in range(60)})

    assert len(result["hits"]) <= 50
    assert result["more"] and result["hint"]


def test_mistakes_that_need_the_source_come_back_as_results(run):
    results = run(
        call("search", query="(", mode="regex"),
        call("search", query=" "),
        reading("missing.py"),
        reading("src"),
        reading(".env"),
        reading("logo.png"),
        reading("src/cart.py", 9, 20),
        files={".env": "TOKEN=hunter2", "logo.png": b"\x89PNG\0\0"},
    )

    assert all(result.keys() == {"error", "hint"} for result in results)
    assert "8 lines" in results[-1]["hint"]


def test_withheld_files_never_reach_the_model(run, model):
    run(
        call("search", query="TOKEN", mode="exact"),
        call("list", root="r1"),
        reading(".env"),
        files={".env": "TOKEN=hunter2"},
        question="What is the TOKEN?",
    )

    assert "hunter2" not in model.requests[-1].text


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
def test_a_link_is_listed_and_never_followed(run, repo, tmp_path):
    (tmp_path / "outside").write_text("private")
    (repo.path / "link").symlink_to(tmp_path / "outside")

    listing, result = run(call("list", root="r1"), reading("link"), files={"a": "a"})

    [link] = [entry for entry in listing["entries"] if entry["name"] == "link"]
    assert link["kind"] == "symlink" and "file" not in link
    assert "error" in result


def test_listing_leads_to_a_read_by_references(ask, model):
    def into_src(request):
        [entry] = [entry for entry in request.results[-1]["entries"] if entry["kind"] == "directory"]
        return completion(call("list", directory=entry["directory"], root="r1"))

    def read_first(request):
        return completion(
            call("read", file=request.results[-1]["entries"][0]["file"], start_line=4, end_line=4)
        )

    result = ask(completion(call("list", root="r1")), into_src, read_first, answer("It adds [R1]."))

    [citation] = result.citations
    assert (citation.path, citation.text) == ("src/cart.py", "def add_item(cart, item):")
    assert model.requests[-1].results[-1]["text"] == "4: def add_item(cart, item):"


def test_a_large_directory_is_listed_in_pages(run):
    pages = run(
        *(call("list", root="r1", offset=offset) for offset in (0, 200, 400, 900)),
        files={f"{n:03}.txt": "x" for n in range(448)},
        **LARGE,
    )

    assert [(len(page["entries"]), page.get("next_offset")) for page in pages] == [
        (200, 200),
        (200, 400),
        (50, None),
        (0, None),
    ]
    assert len({entry["name"] for page in pages for entry in page["entries"]}) == pages[0]["total"] == 450


def test_a_read_stops_at_1000_lines_or_96_kib(run):
    many, wide, single = run(
        reading("many.txt", 1, 10**20),
        reading("wide.txt"),
        reading("single.txt"),
        files={"many.txt": "x\n" * 1500, "wide.txt": f"{'word ' * 200}\n" * 200, "single.txt": "é " * 60_000},
        **LARGE,
    )

    assert (many["end_line"], many["total_lines"], many["truncated"]) == (1000, 1500, True)
    for result in (wide, single):
        assert result["truncated"]
        assert 94 * 1024 < len(result["text"].encode()) <= 96 * 1024


def test_a_read_cut_to_a_small_window_cites_only_what_the_model_saw(ask, model):
    text = "".join(f"This is line {n} of a long file.\n" for n in range(1, 900))

    result = ask(read("long.txt"), answer("Long [R1]."), files={"long.txt": text}, context_window=4096)

    [seen], [citation] = model.requests[-1].results, result.citations
    assert seen["truncated"] and 10 < seen["end_line"] == citation.end_line < 100
    assert seen["text"].endswith(citation.text.split("\n")[-1])


def test_any_range_gives_exactly_those_lines(q, repo, model):
    files = {
        "gaps é*.txt".replace("*", " " if sys.platform == "win32" else "*"): "\n\none\n\n\ntwo\n\n",
        "unended.txt": "one\ntwo\nthree",
        "crlf.txt": "one\r\n\r\nthree\r\n",
        "separators.txt": "one\u2028still one\x85\ntwo\x0bstill two\n1: three\n",
    }
    repo.commit(files)
    q.add(repo)
    model.add_to(q)

    @settings(max_examples=15, suppress_health_check=list(HealthCheck))
    @given(
        st.lists(
            st.tuples(st.sampled_from(list(files)), st.integers(1, 9), st.integers(0, 9)),
            min_size=4,
            max_size=12,
            unique=True,
        )
    )
    def check(reads):
        def cite_all(request):
            return answer(
                "Read " + " ".join(f"[{r['evidence']}]" for r in request.results if "evidence" in r)
            )

        model.script(
            completion(*(reading(path, start, start + more) for path, start, more in reads)), cite_all
        )
        cited = {(c.path, c.start_line, c.end_line): c.text for c in q.ask("Lines?").citations}

        for (path, start, more), result in zip(reads, model.requests[-1].results, strict=True):
            lines = files[path].removesuffix("\n").split("\n")
            wanted = lines[start - 1 : start + more]
            if not wanted:
                assert result["error"] == "range_outside_file"
                continue
            end = start + len(wanted) - 1
            assert (result["start_line"], result["end_line"], result["total_lines"]) == (
                start,
                end,
                len(lines),
            )
            assert "truncated" not in result
            assert result["text"].split("\n") == [
                f"{n}: {line.rstrip(chr(13)).translate(ESCAPED)}" for n, line in enumerate(wanted, start)
            ]
            assert cited[path, start, end] == "\n".join(wanted)

    check()


def test_the_same_lines_read_twice_are_one_citation(ask):
    result = ask(read("src/cart.py", 1, 8), read("src/cart.py", 1, 99), answer("A [R1].", "B [R1]."))

    [citation] = result.citations
    assert result.text.count(f"[1](quoth-citation://{citation.id})") == 2


def test_reads_stay_at_the_commit_that_the_attempt_began_with(ask, q, repo):
    first = repo.head

    def after_a_push(request):
        repo.commit({"src/cart.py": "MAX_ITEMS = 99\n"})
        q.sync("shop")
        return read("src/cart.py", 1, 1)

    [citation] = ask(after_a_push, answer("25 [R1].")).citations

    assert (citation.text, citation.revision) == ("MAX_ITEMS = 25", first)
    assert q.show(citation.id).changed


@pytest.fixture
def release(repo):
    """The commit of the branch `release` and of two tags, at which a cart holds 50."""
    repo.git("checkout", "--quiet", "-b", "release")
    commit = repo.commit({"src/cart.py": "MAX_ITEMS = 50\n"})
    repo.git("tag", "light")
    repo.git("tag", "--annotate", "--message", "Release", "v1.0")
    repo.git("checkout", "--quiet", "main")
    return commit


@pytest.mark.parametrize(("kind", "name"), [("branch", "release"), ("tag", "light"), ("tag", "v1.0")])
def test_a_branch_or_tag_opens_as_a_new_root(ask, model, release, kind, name):
    result = ask(
        completion(call("ref", root="r1", kind=kind, name=name)),
        completion(
            call("search", query="= 50", mode="exact", roots=["r2"]), reading("src/cart.py", root="r2")
        ),
        answer("50 [R1]."),
        question=f"How large is a cart in {name}?",
    )

    ref, search, _ = model.requests[-1].results
    [citation] = result.citations
    assert (ref["root"], ref[kind], search["hits"][0]["root"]) == ("r2", name, "r2")
    assert (citation.revision, citation.text) == (release, "MAX_ITEMS = 50")
    assert f"{kind} {name}" in citation.revision_label
    assert release[:10] not in model.requests[-1].text


def test_only_a_plain_name_of_the_right_kind_resolves(run, release):
    names = [
        "main~1",
        "release^{commit}",
        "HEAD",
        "origin/main",
        "refs/heads/main",
        "--all",
        "a\0b",
        "v1.0",
        release,
    ]

    results = run(
        *(call("ref", root="r1", kind="branch", name=name) for name in names), question=" ".join(names)
    )

    assert [result.get("error") for result in results] == ["ref_not_found"] * len(names)


def test_a_switch_of_branch_is_only_proposed(ask, q, repo, release):
    source = q.add(repo.url)

    result = ask(
        completion(call("ref", root="r1", kind="branch", name="release")),
        answer("Confirm to switch.", switch_to="r2", switch_request="Switch the source to release"),
        question="Switch the source to release.",
    )

    proposal = result.proposal
    assert (proposal.source_id, proposal.current, proposal.target) == (source.id, "main", "release")
    assert "25" in q.read("shop", "src/cart.py")
    q.sync(proposal.source_id, branch=proposal.target, expect=proposal.current)
    assert "50" in q.read("shop", "src/cart.py")


@pytest.mark.parametrize(
    ("is_mirror", "kind", "name", "root", "question"),
    [
        (True, "tag", "v1.0", "r2", "Switch to v1.0"),
        (True, "branch", "release", "r1", "Switch to release"),
        (True, "branch", "release", "r2", "How large is a cart?"),
        (True, "branch", "release", "r2", "How large is a cart on release?"),
        (False, "branch", "release", "r2", "Switch to release"),
    ],
)
def test_other_switches_are_sent_back(ask, q, repo, model, release, is_mirror, kind, name, root, question):
    q.add(repo.url if is_mirror else repo)
    ref = completion(call("ref", root="r1", kind=kind, name=name))

    result = ask(
        ref,
        answer("Done.", switch_to=root, switch_request=f"Switch to {name}"),
        answer("I cannot."),
        question=question,
    )

    assert (result.text, result.proposal) == ("I cannot.", None)
    assert "switch_not_allowed" in model.requests[-1].text

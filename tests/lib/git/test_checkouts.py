import os

import pytest

from quoth.base.errors import QuothError
from tests.support.model_server import answer, call, completion, read
from tests.support.repository import Repository, files_holding, write_files
from tests.support.sources import cite, paths, skipped


def contents(folder):
    return {p: (p.read_bytes(), p.stat().st_mtime_ns) for p in folder.rglob("*") if p.is_file()}


def stage(repo, mode, path, content):
    """Put an entry in the index alone, so that no file system has to be able to hold it."""
    oid = repo.head if mode == "160000" else repo.git("hash-object", "-w", "--stdin", input=content)
    repo.git("-c", "core.protectNTFS=false", "update-index", "--add", "--cacheinfo", mode, oid, path)


def test_the_repository_is_never_written_to_and_its_programs_never_run(q, repo, tmp_path):
    repo.commit({".gitattributes": "* filter=spy diff=spy\n"})
    marker = tmp_path / "ran"
    program = write_files(tmp_path, {"spy": f"#!/bin/sh\ntouch '{marker.as_posix()}'\ncat\n"}) / "spy"
    hooks = [repo.path / ".git/hooks" / name for name in ("post-index-change", "reference-transaction")]
    for file in (program, *hooks):
        write_files(file.parent, {file.name: program.read_bytes()})
        file.chmod(0o755)
    for key in ("filter.spy.clean", "filter.spy.smudge", "diff.spy.textconv", "core.fsmonitor"):
        repo.git("config", key, program.as_posix())
    repo.git("config", "filter.spy.required", "true")
    repo.write({"new.txt": "gift cards"})
    os.utime(repo.path / "README.md", (1, 1))
    before = contents(repo.path)

    q.show(cite(q, sources=q.scope([repo])).id)
    q.sync("shop")
    q.remove("shop")

    assert contents(repo.path) == before and not marker.exists()


def test_uncommitted_changes_are_read_as_a_labelled_snapshot(q, repo):
    repo.commit({".gitignore": "*.log\n"})
    repo.write({"README.md": "Refunds are accepted within 7 days.\n", "src/cart.py": None, "x.log": "noise"})
    repo.write({"new/idea.txt": "gift cards"})

    citation = cite(q, sources=q.scope([repo]))

    assert "7 days" in citation.text and citation.revision_kind == "snapshot"
    assert f"uncommitted changes on {repo.head[:10]} (branch main)" in citation.revision_label
    assert [paths(q, text) for text in ("gift", "MAX_ITEMS", "noise")] == [["new/idea.txt"], [], []]
    assert q.sync("shop").revision == citation.revision
    repo.git("reset", "--quiet", "--hard")
    repo.git("clean", "--quiet", "-fd")
    shown = q.show(citation.id)
    assert "7 days" in shown.text and shown.changed
    assert q.sources()[0].revision == repo.head


def test_a_shared_knowledge_base_holds_commits_only(q, home, repo):
    repo.write({"draft.txt": "zanzibar"})

    assert q.add(repo, kb="team").revision == repo.head
    assert not files_holding(home, "zanzibar")
    q.scope([repo])
    assert paths(q, "zanzibar", "shop") == [] and paths(q, "zanzibar") == ["draft.txt"]


@pytest.mark.parametrize("kind", ["shallow", "partial", "bare", "worktree", "detached"])
def test_every_kind_of_clone_is_read_and_followed(q, repo, tmp_path, kind):
    repo.commit({"README.md": "second version"})
    repo.git("config", "uploadpack.allowFilter", "true")
    copy = Repository(tmp_path / "cöpy 100%")
    options = {"shallow": ["--depth=1"], "partial": ["--filter=blob:none"], "bare": ["--bare"]}
    if kind == "worktree":
        repo.git("worktree", "add", "--quiet", "-b", "side", copy)
    else:
        repo.git("clone", "--quiet", *options.get(kind, []), repo.url, copy)
    if kind == "detached":
        copy.git("switch", "--quiet", "--detach")
    before = contents(copy.path)

    source = q.add(copy)

    assert source.revision == repo.head and q.read(source.name, "README.md") == "second version"
    assert contents(copy.path) == before
    if kind != "bare":
        assert copy.commit({"new.txt": "gift cards"}) == q.sync(source.name).revision


def test_a_sparse_partial_clone_is_refused_with_a_remedy_and_downloads_nothing(q, repo, tmp_path):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "--quiet", "--filter=blob:none", "--sparse", repo.url, tmp_path / "sparse")
    before = contents(tmp_path / "sparse")

    with pytest.raises(QuothError, match="by its URL"):
        q.add(tmp_path / "sparse")

    assert contents(tmp_path / "sparse") == before


def test_a_repository_without_commits_shows_its_files(q, tmp_path):
    unborn = Repository.create(tmp_path / "unborn")
    assert q.add(unborn).text_state == "empty"
    unborn.write({"a.txt": "first words"})

    assert "snapshot" in q.sync("unborn").revision_label and paths(q, "first") == ["a.txt"]


def test_nothing_outside_a_subfolder_is_readable_even_on_another_branch(q, repo, model):
    repo.git("branch", "next")
    (repo.path / "src/up.md").symlink_to("../README.md")
    (repo.path / "src/all").symlink_to("..", target_is_directory=True)
    repo.write({"draft.md": "Refunds draft"})

    source = q.add(repo.path / "src")

    assert skipped(source) == {"all": "symlink", "up.md": "symlink"} and paths(q, "Refunds") == []
    for path in ("../README.md", "README.md", "up.md", "all/README.md", str(repo.path / "README.md")):
        with pytest.raises(QuothError):
            q.read("src", path)
    model.add_to(q)
    model.script(
        completion(call("ref", root="r1", kind="branch", name="next")),
        completion(call("search", query="days", mode="exact", roots=["r2"]), call("list", root="r2")),
        read("README.md", root="r2"),
        read("cart.py", root="r2"),
        answer("25 [R2]"),
    )
    assert q.ask("How large is a cart on next?").citations[0].path == "cart.py"
    assert "delivery" not in model.requests[-1].text


def test_a_tracked_folder_replaced_by_a_link_is_not_followed(q, repo, tmp_path):
    outside = write_files(tmp_path / "outside", {"cart.py": "zanzibar"})
    (repo.path / "src/cart.py").unlink()
    (repo.path / "src").rmdir()
    (repo.path / "src").symlink_to(outside, target_is_directory=True)

    assert skipped(q.add(repo)) == {"src": "symlink"} and paths(q, "zanzibar") == []


def test_odd_names_are_listed_once_and_links_submodules_and_pointers_say_why_they_are_empty(q, repo):
    names = ["größe/价格 表.md", "a*.md", "a b.md", "-x.md", ":(glob)y.md"]
    for number, name in enumerate(names):
        stage(repo, "100644", name, f"The parcel{number} weighs {number} kilograms.\n")
    stage(repo, "120000", "loop", "loop")
    stage(repo, "120000", "out", "../../elsewhere")
    stage(repo, "160000", "vendor", "")
    stage(repo, "100644", "big.pdf", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n")
    repo.git("commit", "--quiet", "--message", "Odd")

    source = q.add(repo.url)

    assert skipped(source) == {"big.pdf": "lfs", "loop": "symlink", "out": "symlink", "vendor": "submodule"}
    assert source.files == 7 and all(note.reason for note in source.skipped)
    assert [paths(q, f"parcel{number}") for number in range(5)] == [[name] for name in names]
    assert q.read("shop", "a*.md").startswith("The parcel1")
    assert q.show(cite(q, "What does parcel0 weigh?").id).path == names[0]


@pytest.mark.long
def test_fifty_thousand_files_list_in_bounded_pages(q, repo, model):
    blob = repo.git("hash-object", "-w", "--stdin", input="")
    tree = repo.git("mktree", "-z", input="".join(f"100644 blob {blob}\tf{n:05}\0" for n in range(50_000)))
    repo.git("update-ref", "HEAD", repo.git("commit-tree", "-m", "Many", tree))
    assert q.add(repo.url).files == 50_000
    model.add_to(q)
    model.script(
        completion(call("list", root="r1")),
        lambda request: completion(call("list", root="r1", offset=request.results[-1]["next_offset"])),
        completion(call("no_answer")),
    )

    assert q.ask("What is here?").status == "no_answer"
    first, second = (str(page) for page in model.requests[-1].results[-2:])
    assert "f00000" in first and "f00000" not in second and "f49999" not in second
    assert len(first) < 100_000


def test_a_checkout_that_has_gone_fails_its_sync_and_its_citations_still_open(q, repo, tmp_path):
    citation = cite(q, sources=q.scope([repo]))
    repo.path.rename(tmp_path / "away")

    with pytest.raises(QuothError, match="nothing was changed"):
        q.sync("shop")

    assert not q.show(citation.id).changed and paths(q, "Refunds") == ["README.md"]
    repo.path.symlink_to(tmp_path / "away", target_is_directory=True)
    repo.write({"new.txt": "gift cards"})
    assert q.sync("shop").files == 3

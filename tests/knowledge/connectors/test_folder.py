import io
import os
from pathlib import Path

import psutil
import pytest
from openpyxl import Workbook
from pptx import Presentation
from reportlab.pdfgen.canvas import Canvas

from quoth.base.errors import QuothError
from quoth.lib import documents
from tests.support.repository import write_files
from tests.support.sources import cite, paths, skipped


def saved(thing):
    thing.save(file := io.BytesIO())
    return file.getvalue()


def office_files():
    report = Canvas(file := io.BytesIO())
    for sentence in ("This report covers the harbour.", "The lighthouse is painted every seven years."):
        report.drawString(72, 700, sentence)
        report.showPage()
    report.save()
    slides = Presentation()
    for title in ("Welcome", "The ferry launches in October."):
        slides.slides.add_slide(slides.slide_layouts[0]).shapes.title.text = title
    book = Workbook()
    book.active.title = "Q3"
    for row in (("Item", "Cost"), ("Dredging", 4200)):
        book.active.append(row)
    return {"report.pdf": file.getvalue(), "plan.pptx": saved(slides), "budget.xlsx": saved(book)}


def parsed_during(q, action):
    steps = []
    q.progress = steps.append
    action()
    return sorted(step.subject for step in steps if step.stage == "parsing")


def test_gitignore_files_are_honoured_and_links_are_not_followed(q, tmp_path):
    files = ["a.txt", "a.log", "keep.log", "build/b.txt", "sub/c.txt", "sub/d.tmp", "d.tmp"]
    folder = write_files(tmp_path / "notes", dict.fromkeys(files, "word"))
    write_files(
        folder, {".gitignore": "\ufeff*.log\r\n!keep.log\r\nbuild/\r\n\\\r\n", "sub/.gitignore": "*.tmp"}
    )
    (folder / "loop").symlink_to(folder, target_is_directory=True)

    assert skipped(q.add(folder)) == {"loop": "symlink"}
    assert paths(q, "word") == ["a.txt", "d.tmp", "keep.log", "sub/c.txt"]


@pytest.mark.parametrize("trouble", ["missing", "unreadable", "unreadable below"])
def test_a_missing_or_unreadable_folder_fails_its_sync_and_changes_nothing(q, tmp_path, monkeypatch, trouble):
    folder = write_files(tmp_path / "notes", {"a.txt": "word", "sub/b.txt": "word"})
    before = q.add(folder)
    scandir = os.scandir

    def refusing(path):
        # Permission bits would not stop an administrator, or anyone on Windows.
        if path == (folder if trouble == "unreadable" else folder / "sub"):
            raise PermissionError
        return scandir(path)

    if trouble == "missing":
        folder.rename(tmp_path / "away")
    monkeypatch.setattr(os, "scandir", refusing)

    with pytest.raises(QuothError, match="nothing was changed"):
        q.sync("notes")

    [after] = q.sources()
    assert after.revision == before.revision and "cannot be read" in after.error
    assert paths(q, "word") == ["a.txt", "sub/b.txt"]


def test_a_folder_moved_behind_a_link_keeps_its_subfolders(q, tmp_path):
    folder = write_files(tmp_path / "my\u00a0notes", {"sub/b.txt": "word"})
    q.add(folder)
    folder.rename(tmp_path / "disk")
    folder.symlink_to(tmp_path / "disk", target_is_directory=True)

    assert q.sync("my notes").files == 1


@pytest.mark.parametrize("kind", ["folder", "repository"])
def test_documents_are_cited_by_page_slide_and_sheet_and_bad_ones_are_named(q, repo, tmp_path, kind):
    files = office_files() | {"broken.pdf": b"%PDF-1.4 no", "old.xls": b"\xd0\xcf\x11\xe0"}
    repo.commit(files)
    source = q.add(repo.url if kind == "repository" else write_files(tmp_path / "papers", files))

    questions = ("How often is the lighthouse painted?", "When does the ferry launch?", "Dredging cost?")
    places = [f"{citation.path}, {citation.locator}" for citation in (cite(q, text) for text in questions)]

    assert places[:2] == ["report.pdf, page 2", "plan.pptx, slide 2"]
    assert places[2].startswith("budget.xlsx, sheet Q3, row")
    assert str(q.search("lighthouse", mode="exact")[0].locator) == "page 2"
    assert skipped(source) == {"broken.pdf": "damaged", "old.xls": "damaged"}


def test_only_changed_documents_are_read_again(q, tmp_path):
    folder = write_files(tmp_path / "papers", {f"{name}.html": f"<p>{name}</p>" for name in "abc"})
    assert parsed_during(q, lambda: q.add(folder)) == ["a.html", "b.html", "c.html"]
    (folder / "a.html").rename(folder / "renamed.html")
    (folder / "b.html").touch()
    # The same size and time: only the content tells.
    times = (folder / "c.html").stat()
    write_files(folder, {"c.html": "<p>z</p>"})
    os.utime(folder / "c.html", ns=(times.st_atime_ns, times.st_mtime_ns))

    assert parsed_during(q, lambda: q.sync("papers")) == ["c.html"]
    assert paths(q, "a") == ["renamed.html"] and paths(q, "z") == ["c.html"]


def test_a_reader_killed_in_mid_parse_costs_at_most_its_file_until_the_next_sync(q, tmp_path):
    rows = "".join(f"parcel {number},{number}\n" for number in range(20_000))
    folder = write_files(tmp_path / "papers", {"a.html": "<p>word</p>", "b.csv": f"name,weight\n{rows}"})
    earlier, killed = set(psutil.Process().children()), []

    def kill_readers(step):
        if step.stage == "parsing" and step.done == 1:
            killed.extend(set(psutil.Process().children()) - earlier)
            for reader in killed:
                reader.kill()

    q.progress = kill_readers

    assert set(skipped(q.add(folder))) <= {"b.csv"}
    assert killed and paths(q, "word") == ["a.html"]
    assert q.sync("papers").skipped == [] and paths(q, "parcel 19999") == ["b.csv"]


def test_a_citation_survives_a_rename_and_a_reader_upgrade(q, tmp_path, monkeypatch):
    folder = write_files(tmp_path / "papers", {"report.pdf": office_files()["report.pdf"]})
    citation = cite(q, "How often is the lighthouse painted?", q.scope([folder]))
    (folder / "report.pdf").rename(folder / "final.pdf")
    reworded = (
        write_files(tmp_path, {"new.html": "<p>Lighthouse: painted each seventh year</p>"}) / "new.html"
    )
    read_documents = documents.read_documents
    monkeypatch.setattr(documents, "reader_identity", lambda: "newer")
    monkeypatch.setattr(
        documents, "read_documents", lambda _, **how: read_documents([("x.html", reworded)], **how)
    )

    shown = q.show(citation.id)

    assert "seventh" in q.read("papers", "final.pdf")
    assert (shown.text, shown.locator, shown.path) == (citation.text, citation.locator, "report.pdf")
    assert (shown.changed, shown.current_path) == (False, "final.pdf")


@pytest.mark.parametrize("part", ["originals", "texts", "manifests"])
def test_a_sync_restores_lost_parts_of_the_copy(q, home, tmp_path, part):
    source = q.add(write_files(tmp_path / "papers", {"a.html": "<p>word</p>", "b.txt": "word"}))
    for file in Path(home, "sources", source.id, part).iterdir():
        file.unlink()

    q.sync("papers")

    assert paths(q, "word") == ["a.html", "b.txt"]

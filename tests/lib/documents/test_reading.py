import random
import subprocess
import sys
from pathlib import Path

import docx
import openpyxl

from quoth.lib.documents import (
    MAX_FILE_BYTES,
    Document,
    limits,
    needs_reader,
    read_documents,
    refusal_by_name,
)
from tests.lib.documents.samples import SAVED, edited, pdf, read_all, refuse, saved, unzipped, zipped

COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)


def word(text="Plain words."):
    document = docx.Document()
    document.add_paragraph(text)
    return saved(document)


def sheet():
    book = openpyxl.Workbook()
    book.active.append(["Nut", 5])
    return saved(book)


def test_which_files_need_a_reader():
    assert all(map(needs_reader, ["a/B.PDF", "x.docm", "x.tsv", "x.xhtml", "x.ipynb", "x.jpeg", "old.doc"]))
    assert not any(
        map(needs_reader, ["a.md", "a.txt", "a.py", "pdf", "a.pdf/b", "graph.dot", "a.pot", ".csv"])
    )


def test_refusals_that_need_no_bytes():
    assert "Save it as .docx" in refusal_by_name("a/Minutes.WPD", in_repository=False).reason
    assert refusal_by_name("a/~$plan.docx", in_repository=False).code == "temporary"
    assert refusal_by_name("plan.docx", in_repository=False) is None


def test_a_doc_in_a_repository_may_be_plain_text():
    results = read_all({"notes.doc": "Just text\n", "real.doc": COMPOUND_FILE}, in_repository=True)
    assert results["notes.doc"].text == "Just text\n"
    assert results["real.doc"].code == "damaged"


def test_bad_files_are_named_in_order_and_stop_nothing():
    nested = "<w:sdt>" * 5000 + "</w:sdt>" * 5000 + "<w:body>"
    # A compound file whose one stream has this name.
    locked_by_office = SAVED["depot.doc"].replace(
        "WordDocument".encode("utf-16-le").ljust(64, b"\0") + b"\x1a",
        "EncryptedPackage".encode("utf-16-le").ljust(64, b"\0") + b"\x22",
    )
    cases = {
        "first.xlsb": (b"", "unsupported"),
        "cut.pdf": (pdf("Words")[:300], "damaged"),
        "login.pdf": ("<!DOCTYPE html><p>Sign in", "damaged"),
        "nothing.pdf": (b"", "empty"),
        "blank.pdf": (pdf(""), "empty"),
        "good.docx": (word(), None),
        "blank.docx": (word(""), "empty"),
        "cut.docx": (word()[:5000], "damaged"),
        "malformed.docx": (edited(word(), "word/document.xml", "</w:body>", ""), "damaged"),
        "renamed.docx": (COMPOUND_FILE, "damaged"),
        "locked.xlsx": (locked_by_office, "locked"),
        "photos.pptx": (zipped({"a.txt": "x"}), "damaged"),
        "noise.csv": (random.Random(1).randbytes(999), "damaged"),
        "odd.ipynb": ('{"cells": [7]}', "damaged"),
        "bomb.docx": (zipped({"word/document.xml": b"<a>" + b"<p/>" * 10_000_000}), "too_large"),
        "deep.docx": (edited(word(), "word/document.xml", "<w:body>", nested), "too_deep"),
        "deep.html": ("<div>" * 5000 + "words", "too_deep"),
        "spans.html": ("<table><tr>" + "<td rowspan=65000>x" * 2000 + "<tr><td>y" * 9000, "too_large"),
        "deep.ipynb": ("[" * 200_000, "too_deep"),
        "good.csv": ("a,b\n", None),
        "last.pages": (b"", "unsupported"),
    }
    results = read_all({name: data for name, (data, _) in cases.items()})
    assert {name: getattr(result, "code", None) for name, result in results.items()} == {
        name: code for name, (_, code) in cases.items()
    }
    refusals = [result for result in results.values() if not isinstance(result, Document)]
    assert all("\n" not in refusal.reason and not refusal.retry for refusal in refusals)


def test_entities_cannot_multiply():
    entities = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(9))
    xml = f'<!DOCTYPE d [<!ENTITY e0 "ha">{entities}]><document><p><t>&e9;</t></p></document>'
    assert refuse("a.docx", zipped({"word/document.xml": xml})).code in ("damaged", "empty")


def test_contents_outrank_the_extension():
    results = read_all({"export.csv": sheet(), "letter.docx": pdf("Dear all."), "scan.pdf": word()})
    assert [result.text.splitlines()[-1] for result in results.values()] == [
        "| Nut | 5 |",
        "Dear all.",
        "Plain words.",
    ]


def test_randomly_damaged_files_give_text_or_a_plain_cause():
    chance = random.Random(1)

    def spoil(data):
        at = chance.randrange(len(data))
        return data[:at] + chance.randbytes(4) + data[at + 4 :]

    originals = {"pdf": pdf("Words"), "docx": word(), "xlsx": sheet()}
    files = {f"{index}.{kind}": spoil(data) for kind, data in originals.items() for index in range(15)}
    members = unzipped(originals["xlsx"])
    files |= {
        f"without {index}.xlsx": zipped({**members, name: b"<x/>"}) for index, name in enumerate(members)
    }
    reasons = [getattr(result, "reason", "") for result in read_all(files).values()]
    assert any(reasons) and not all(reasons)
    assert [reason for reason in reasons if "its reader" in reason.lower()] == []


def test_an_oversized_file_and_a_vanished_one(tmp_path):
    with (tmp_path / "big").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    big, gone = read_documents(
        [("a.pdf", tmp_path / "big"), ("b.pdf", tmp_path / "gone")], in_repository=False
    )
    assert (big.code, big.retry, gone.retry) == ("too_large", False, True)
    assert "257 MB, and the limit is 256 MB" in big.reason


def test_too_many_pages():
    assert "10,001 pages" in refuse("a.pdf", pdf(*[lambda canvas: None] * (limits.MAX_PAGES + 1))).reason


def test_the_limits_on_time_and_memory_apply(monkeypatch):
    rows = "a,b,c\n" * 2_000_000
    with monkeypatch.context() as patch:
        patch.setattr(limits, "SECONDS_PER_FILE", 0.1)
        slow = refuse("a.csv", rows)
    monkeypatch.setattr(limits, "MEMORY_PER_FILE", 60 * limits.MEGABYTE)
    hungry = refuse("a.csv", rows)
    assert [(slow.code, slow.retry), (hungry.code, hungry.retry)] == [("timeout", True), ("too_large", False)]


def test_importing_the_package_loads_no_parser():
    script = "import sys, quoth.lib.documents; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {"chardet", "liteparse", "lxml", "markdown_it", "numpy", "PIL", "pypdfium2"}.isdisjoint(loaded)


def test_the_manual_states_the_limits():
    manual = (Path(__file__).parents[3] / "docs" / "sources.md").read_text("utf-8")
    sizes = (limits.MAX_FILE_BYTES, limits.MEMORY_PER_FILE, limits.MAX_UNPACKED_BYTES)
    stated = [f"{size // limits.MEGABYTE:,} MB" for size in sizes]
    stated += [f"{limits.MAX_PAGES:,}", f"{limits.SECONDS_PER_FILE} seconds", f"{limits.MAX_HTML_NESTING:,}"]
    assert [limit for limit in stated if limit not in manual] == []

"""Office 97–2003, RTF and OpenDocument."""

import random

import pytest

from tests.lib.documents.samples import SAVED, cite, edited, header_of, read, read_all, refuse


@pytest.mark.parametrize("ending", ["doc", "rtf", "odt"])
def test_a_text_reads_alike_in_each_format(ending):
    document = read(f"depot.{ending}", SAVED[f"depot.{ending}"])

    lines = document.text.splitlines()
    for line in (
        *("The return window is ~~14~~28 days.", "A seal may leak 10^-3 litres a day."),
        *("1. Weigh the crate.", "2. Print the label.", "- Mind the step.", "Größe: 退货期限为二十八天。"),
    ):
        assert line in lines
    assert header_of(document, "€40") == "| Carrier | Fee |"
    if ending != "rtf":
        assert cite(document, "£12") == "section “Carriers”"
        assert "Measured in winter." in document.text and "Depot handbook" in document.text


@pytest.mark.parametrize("ending", ["xls", "ods"])
def test_a_workbook_shows_its_cells_as_formatted_in_their_own_rows(ending):
    document = read(f"rates.{ending}", SAVED[f"rates.{ending}"])

    assert "Kiln dried.] | 12.5% | 2026-03-01 | 1,234.50 |" in document.text
    assert "| ~~Birch~~ | ~~20.0%~~ |" in document.text and "| Night | Driver |" in document.text
    assert cite(document, "1,241.50") == "sheet Rates, row 7"
    assert header_of(document, "Ash") == "| Timber | Discount | From | Area |"


@pytest.mark.parametrize("ending", ["ppt", "odp"])
def test_slides_keep_their_numbers_past_an_empty_one(ending):
    document = read(f"tour.{ending}", SAVED[f"tour.{ending}"])

    assert [cite(document, text) for text in ("opens at six", "Yard: 10^3")] == ["slide 1", "slide 3"]
    assert document.text.endswith("Speaker notes: Mention the weighbridge.\n")


def test_rtf_footnotes_and_raised_endings_change_no_number():
    rtf = (
        rb"{\rtf1\ansi\ansicpg1252 It costs \'a3250{\super\chftn}{\footnote\pard{\super\chftn} With tax.} on the "
        rb"1{\super st} of May, in C:\\super\par}"
    )
    assert read("a.rtf", rtf).text == "It costs £250[^1] on the 1st of May, in C:\\super\n\n[^1]: With tax.\n"


def test_contents_outrank_the_extension():
    page = "<html><body><table><tr><th>Part<th>Price<tr><td>Nut<td>5</table>"
    packed = f"Date: today\nMIME-Version: 1.0\nContent-Type: text/html\n\n{page}"
    results = read_all(
        {
            "page.xls": page,
            "list.xls": "Part\tPrice\nNut\t5\n",
            "page.doc": page,
            "export.doc": packed,
            "rich.doc": SAVED["depot.rtf"],
            "old.docx": SAVED["depot.doc"],
            "open.docx": SAVED["depot.odt"],
            "old.xlsx": SAVED["rates.xls"],
        }
    )
    endings = [result.text.splitlines()[-1] for result in results.values()]
    assert endings[:4] == ["| Nut | 5 |"] * 4 and endings[-1] == "| Night | Driver |"
    assert all("~~14~~28" in results[name].text for name in ("rich.doc", "old.docx", "open.docx"))


@pytest.mark.only_sqlite
def test_a_document_with_no_extension_is_read(q, tmp_path):
    (tmp_path / "files").mkdir()
    (tmp_path / "files" / "download").write_bytes(SAVED["rates.ods"])
    q.add(tmp_path / "files")

    assert [str(hit.locator) for hit in q.search("Loader", mode="exact")] == ["sheet Crew, row 2"]


def test_locked_and_endlessly_repeated_files_are_refused():
    cell = b'<table:table-cell table:number-columns-repeated="9000"><text:p>x</text:p></table:table-cell>'
    row = (
        b'<table:table-row table:number-rows-repeated="900000">' + cell + b"</table:table-row></table:table>"
    )
    repeated = edited(SAVED["rates.ods"], "content.xml", "</table:table>", row.decode())
    key = "<manifest:encryption-data/></manifest:manifest>"
    with_key = edited(SAVED["depot.odt"], "META-INF/manifest.xml", "</manifest:manifest>", key)

    assert (refuse("a.ods", repeated).code, refuse("a.odt", with_key).code) == ("too_large", "locked")


def test_damaged_files_give_text_or_a_cause():
    chance = random.Random(1)
    files = {f"cut {name}": data[: len(data) // 3] for name, data in SAVED.items()}
    for name, data in SAVED.items():
        for number in range(4):
            at = chance.randrange(min(len(data), 8000))
            files[f"{number} {name}"] = data[:at] + chance.randbytes(4) + data[at + 4 :]

    codes = {getattr(result, "code", "read") for result in read_all(files).values()}

    assert {"read", "damaged"} <= codes <= {"read", "damaged", "empty", "unsupported"}

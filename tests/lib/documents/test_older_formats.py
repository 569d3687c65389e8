"""Office 97–2003, RTF and OpenDocument."""

import random

import pytest

from quoth.lib.documents import formats
from quoth.lib.index.roles import is_prose
from tests.lib.documents.samples import SAVED, cite, edited, header_of, read, read_all, refuse, zipped


@pytest.mark.parametrize("ending", ["doc", "rtf", "odt"])
def test_a_text_reads_alike_in_each_format(ending):
    document = read(f"depot.{ending}", SAVED[f"depot.{ending}"])

    # In RTF, a comment is a note with a mark.
    lines = document.text.replace("[^1]", "").splitlines()
    for line in (
        *("The return window is ~~14~~28 days.", "A seal may leak 10^-3 litres a day."),
        *("1. Weigh the crate.", "2. Print the label.", "- Mind the step.", "Größe: 退货期限为二十八天。"),
    ):
        assert line in lines
    assert header_of(document, "€40") == "| Carrier | Fee |"
    assert "Measured in winter." in document.text and "Depot handbook" in document.text
    if ending != "rtf":
        assert cite(document, "£12") == "section “Carriers”"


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


def test_rtf_reads_as_word_shows_it():
    rtf = (
        rb"{\rtf1\ansi{\fonttbl{\f0 Arial;}{\f3\fcharset2{\*\panose 0505}Symbol;}}"
        rb"{\footer Draft{\field{\*\fldinst PAGE}{\fldrslt\plain 2}}}"
        rb"\pard Pay in {\deleted 9\'30\u8364?}{\revised 30} days\v  or never\v0 .{\*\annotation Agreed.}\par "
        rb"Take 5 {\f3 m}g of 10{\up6 3}.\par "
        rb"Tier: {\field{\*\fldinst FORMDROPDOWN{\*\formfield{\fftype2\ffres1{\*\ffl Tin}{\*\ffl Gold}}}}{\fldrslt}} "
        rb"{\field{\*\fldinst FORMCHECKBOX{\*\formfield{\fftype1\ffres25\ffdefres1}}}{\fldrslt}} Paid\par}"
    )
    whole, cut = read_all({"whole.rtf": rtf, "cut.rtf": rtf[: rtf.index(b"Tier")]}).values()

    assert whole.text.split("\n\n") == [
        *(
            "Draft",
            "Pay in 30 days.[^1]",
            "Take 5 μg of 10^3.",
            "Tier: Gold ☒ Paid",
            "[^1]: Comment: Agreed.\n",
        )
    ]
    assert not whole.notes and "cut short" in cut.notes[0]


def test_open_document_forms_hidden_sections_and_what_stands_in_a_struck_paragraph():
    def style(name, setting):
        return f'<style o:name="{name}"><text-properties {setting}/></style>'

    content = f"""<content xmlns="urn:o" xmlns:o="urn:o">
        {style("Old", 'o:text-line-through-style="solid"')}{style("New", 'o:text-line-through-style="none"')}
        {style("Sign", 'o:font-name="Symbol1"')}<body><text>
        <p o:style-name="Old">Rent is 10 <span o:style-name="New">12</span></p>
        <section o:display="none"><p>Not shown.</p></section>
        <p>Take 5 <span o:style-name="Sign">\uf06d</span>g</p>
        <p><fieldmark o:type="field.FORMCHECKBOX"/>Tier: <fieldmark o:type="field.FORMDROPDOWN">
        <param o:name="Dropdown_ListEntry" o:value="Tin"/><param o:name="Dropdown_ListEntry" o:value="Gold"/>
        <param o:name="Dropdown_Selected" o:value="1"/></fieldmark></p></text></body></content>"""

    document = read(
        "a.odt", zipped({"META-INF/manifest.xml": "<manifest:manifest/>", "content.xml": content})
    )

    assert document.text == "~~Rent is 10~~ 12\n\nTake 5 μg\n\n☐ Tier: Gold\n"


def test_every_format_with_a_reader_counts_as_a_document():
    assert [ending for ending in formats._KINDS if not is_prose(f"a.{ending}")] == []


def test_a_doc_shows_the_strike_of_a_named_style_and_says_what_it_cannot_read():
    document = read("styled.doc", SAVED["styled.doc"])

    assert document.text.startswith("Pay in ~~16~~31 days.\n\nPay in 1631 days.\n")
    assert "drop-down lists were not read" in document.notes[0]

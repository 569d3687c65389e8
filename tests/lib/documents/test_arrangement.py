"""Text and tables that are not laid out from left to right and from the top down."""

import docx
import pptx
import pytest
from reportlab.platypus import Table

from tests.lib.documents.samples import cite, edited, header_of, pdf, read, read_all, saved
from tests.lib.documents.test_delimited import written
from tests.lib.documents.test_html import book
from tests.lib.documents.test_pdf import flowed
from tests.lib.documents.test_sheets import workbook


def in_every_format(rows):
    """A grid of text, in which "" is an empty cell."""
    width = max(map(len, rows))
    rows = [[*row, *[""] * (width - len(row))] for row in rows]
    word, slides = docx.Document(), pptx.Presentation()
    shapes = slides.slides.add_slide(slides.slide_layouts[6]).shapes
    for table in (word.add_table(len(rows), width), shapes.add_table(len(rows), width, 0, 0, 999, 999).table):
        for number, row in enumerate(rows):
            for column, text in enumerate(row):
                table.cell(number, column).text = text
    html = f"<table>{''.join('<tr><td>' + '<td>'.join(row) for row in rows)}</table>"
    return {
        "a.csv": written(rows),
        "a.xlsx": workbook(lambda _, sheet: [sheet.write_row(n, 0, row) for n, row in enumerate(rows)]),
        "a.docx": saved(word),
        "a.pptx": saved(slides),
        "a.html": html,
        "a.epub": edited(book(), "text/a.xhtml", "<p>Afterword.</p>", html),
    }


def test_stacked_tables_each_keep_their_own_title():
    names = ["Port", "Calls", "Tonnes", "Dues"]
    first = [
        ["In thousands", "", "", "Year 2030"],
        names,
        ["Leith", "12", "340", "9"],
        ["Oban", "7", "95", "3"],
    ]
    second = [
        ["In thousands", "", "", "Year 2029"],
        names,
        ["Leith", "11", "318", "8"],
        ["Oban", "6", "90", "2"],
    ]
    for gap in ([[]], []):
        for name, document in read_all(in_every_format([*first, *gap, *second])).items():
            assert (
                header_of(document, "| 340") == "| In thousands, Year 2030 / Port | Calls | Tonnes | Dues |"
            ), name
            assert (
                header_of(document, "| 318") == "| In thousands, Year 2029 / Port | Calls | Tonnes | Dues |"
            ), name


def test_tables_side_by_side_are_read_one_after_the_other():
    rows = [
        ["Port", "Calls", "", "Pilot", "Shifts"],
        ["Leith", "12", "", "Moray", "31"],
        ["Oban", "7", "", "Innes", "28"],
        ["Wick", "4"],
    ]
    results = read_all(in_every_format(rows))
    for name, document in results.items():
        assert "| Wick | 4 |\n\n| Pilot | Shifts |\n| --- | --- |\n| Moray | 31 |\n" in document.text, name
        assert header_of(document, "Oban") == "| Port | Calls |"
    assert [cite(results["a.csv"], *ends) for ends in (["Innes"], ["Wick", "Moray"])] == ["row 3", "rows 1–4"]


def test_tables_in_a_pdf_stay_apart():
    def ruled(*rows):
        return Table(rows, colWidths=70, style=[("GRID", (0, 0), (-1, -1), 1, "black")])

    ports = ruled(["Port", "Calls"], ["Leith", "12"], ["Oban", "7"], ["Wick", "4"])
    pilots = ruled(["Pilot", "Shifts"], ["Moray", "31"], ["Innes", "28"], ["Grant", "25"])
    files = {
        "beside.pdf": flowed(Table([[ports, pilots]], colWidths=200)),
        "stacked.pdf": flowed(Table([[ports], [pilots]])),
    }
    for document in read_all(files).values():
        assert (header_of(document, "Oban"), header_of(document, "Innes")) == (
            "| Port | Calls |",
            "| Pilot | Shifts |",
        ), document.text


def test_an_empty_column_inside_a_table_parts_nothing():
    spaced = "Name,Team,,City,Floor\nAda,Web,,Leith,2\nBo,Ops,,Oban,3\n"
    grouped = "Port,,2030,,,2029\n,Calls,Dues,,Calls,Dues\nLeith,12,9,,—,8\nOban,7,3,,—,2\n"
    results = read_all({"spaced.csv": spaced, "grouped.csv": grouped})
    assert "| Bo | Ops | Oban | 3 |" in results["spaced.csv"].text
    assert (
        header_of(results["grouped.csv"], "Oban")
        == "| Port | 2030 / Calls | 2030 / Dues | 2029 / Calls | 2029 / Dues |"
    )


def test_short_columns_and_a_table_of_only_numbers():
    left = ["The ferry leaves the north quay when", "the tide has turned and the mail has"]
    right = ["been loaded by the morning crew and", "returns before the lamps are lit again."]

    def columns(canvas):
        for x, lines in ((60, left), (330, right)):
            for row, line in enumerate(lines):
                canvas.drawString(x, 700 - 14 * row, line)

    def numbers(canvas):
        for row in range(7):
            canvas.drawRightString(390, 700 - 16 * row, f"{150 * (row + 3)}.25")
            canvas.drawRightString(470, 700 - 16 * row, f"{2 * row + 2}")

    prose, table = read("a.pdf", pdf(columns, numbers)).text.split("\f")
    assert prose.split() == " ".join(left + right).split()
    assert table.splitlines() == [f"| {150 * (row + 3)}.25 | {2 * row + 2} |" for row in range(7)]


def placed_glyphs(*lines):
    """A PDF of (x, y, text) pieces, whose glyphs run from left to right as a PDF's do. It needs no font file."""
    codes = {letter: 33 + n for n, letter in enumerate(sorted({c for *_, text in lines for c in text}))}
    pairs = " ".join(f"<{code:02x}> <{ord(letter):04x}>" for letter, code in codes.items())
    drawn = " ".join(
        f"BT /F 12 Tf {x} {y} Td <{bytes(map(codes.get, text)).hex()}> Tj ET" for x, y, text in lines
    )
    mapping = f"1 begincodespacerange <00> <ff> endcodespacerange {len(codes)} beginbfchar {pairs} endbfchar"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 5 0 R/Resources<</Font<</F 4 0 R>>>>>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Courier/ToUnicode 6 0 R>>",
        *(f"<</Length {len(stream)}>>stream\n{stream}\nendstream" for stream in (drawn, mapping)),
    ]
    body = "".join(f"{number} 0 obj {each} endobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer <</Root 1 0 R>>\n%%EOF".encode()


def test_right_to_left_lines_are_in_reading_order():
    def laid_out(words, y):
        x = 540
        for word in words:
            x -= 7.2 * (len(word) + 1)
            # Some programs draw a line whole, and some word by word from the right.
            yield x, y, word if word.isascii() else word[::-1]

    arabic = ["تغادر", "العبارة", "بعد", "45", "دقيقة", "من", "رصيف", "North Quay", "القديم."]
    hebrew = ["המעבורת", "יוצאת", "אחרי", "12.5", "דקות", "מהרציף."]
    whole = " ".join(text for *_, text in sorted(laid_out(hebrew, 0)))
    english = [(72, 700 - 40 * row, f"Notice {row} of the harbour office is in English.") for row in range(5)]
    results = read_all(
        {
            "a.pdf": placed_glyphs(*laid_out(arabic, 700), (280, 600, whole)),
            "mixed.pdf": placed_glyphs(
                *english, (72, 400, f"The sign says {'ברוכים הבאים'[::-1]} to all who land.")
            ),
        }
    )
    assert results["a.pdf"].text == f"{' '.join(arabic)}\n\n{' '.join(hebrew)}\n"
    assert "The sign says ברוכים הבאים to all who land." in results["mixed.pdf"].text


def test_radicals_become_the_characters_that_they_stand_for():
    typed, drawn = "东门的马车", "东\u2ed4的\u2ee2\u2ecb"
    files = in_every_format([[drawn]]) | {"a.pdf": placed_glyphs((72, 700, drawn))}
    assert all(typed in document.text for document in read_all(files).values())


@pytest.mark.only_sqlite
def test_of_two_alike_tables_only_the_year_asked_for_is_quoted(q, tmp_path):
    (folder := tmp_path / "reports").mkdir()
    # With the year in the file's name too, both tables hold all the words of the question.
    (folder / "sales 2030 2031.md").write_text(
        "| Depot | Sales 2031 |\n|---|---|\n| North | 410 |\n\n| Depot | Sales 2030 |\n|---|---|\n| North | 385 |\n"
    )
    q.add(folder)

    for year, row in {2030: "| North | 385 |", 2031: "| North | 410 |"}.items():
        assert [each.text for each in q.ask(f"What were North's sales in {year}?").citations] == [row]

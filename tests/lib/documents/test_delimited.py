import csv
import io
import random

from quoth.lib.documents import Document
from tests.lib.documents.samples import cite, header_of, read, read_all

ROWS = [["Item", "Depot", "Price"], ["Hinge, small", "Malmö", "2,50"], ['Pipe 3"', "Zürich; north", "14,00"]]
HEADER = "| Item | Depot | Price |"
TABLE = (
    f'{HEADER}\n| --- | --- | --- |\n| Hinge, small | Malmö | 2,50 |\n| Pipe 3" | Zürich; north | 14,00 |\n'
)


def written(rows=ROWS, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **dialect).writerows(rows)
    return stream.getvalue()


def test_however_it_was_saved_it_reads_the_same():
    results = read_all(
        {
            "comma.csv": written(),
            "semicolon.CSV": written(delimiter=";").encode("cp1252"),
            "tab.csv": written(delimiter="\t").encode("utf-16"),
            "tab.tsv": written(delimiter="\t"),
            "pipe.csv": written(delimiter="|"),
            "quoted.csv": written(quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
            "mac.csv": written(lineterminator="\r"),
            "declared.csv": "sep=;\r\n" + written(delimiter=";"),
            "padded.csv": written([["", *row, "", ""] for row in [[], *ROWS, [], []]]),
            "gaps.csv": written(lineterminator="\r\r\n\n"),
            "backslash.csv": written(quoting=csv.QUOTE_ALL, doublequote=False, escapechar="\\"),
        }
    )
    assert {name: result.text for name, result in results.items()} == dict.fromkeys(results, TABLE)


def test_titles_above_the_header_are_not_the_header():
    preambles = ["Stock report\n", "Stock report;;\n\n", "Printed:;2031-01-05\nBy;Stores\n\n"]
    results = read_all({f"{len(text)}.csv": text + written(delimiter=";") for text in preambles})
    for text, document in zip(preambles, results.values(), strict=True):
        assert document.text.endswith("\n\n" + TABLE)
        assert header_of(document, "Hinge") == HEADER
        assert cite(document, "Hinge") == f"row {text.count(chr(10)) + 2}"


def test_what_counts_as_a_header():
    cases = {
        "years.csv": ("Region,2029,2030\nNorth,5,6\nlast,7,8", "| Region | 2029 | 2030 |"),
        "none.csv": ("North,5\nlast,7", None),
        "index.csv": (",total\n0,5\n1,last", "|  | total |"),
        "two rows.csv": ("Route,Tonnes,\n,May,June\nlast,1,2", "| Route | Tonnes / May | June |"),
        "second.csv": ("Item,Count\nNut,5\n\nTeam\nName,Age\nlast,40", "| Name | Age |"),
        "gap.csv": ("Item,Count\nNut,5\n\nBolt,n/a\nlast,40", "| Item | Count |"),
        "gap in words.csv": ("Name,Team\nAda,Web\n\nBo,Ops\nlast,Ops", "| Name | Team |"),
        "subheading.csv": ("Item,Count\nNut,5\n\nTools\nSaw,2\nlast,40", "| Item | Count |"),
    }
    results = read_all({name: text for name, (text, _) in cases.items()})
    assert {name: header_of(result, "last") for name, result in results.items()} == {
        name: header for name, (_, header) in cases.items()
    }


def test_odd_rows_lose_nothing():
    results = read_all(
        {
            "stray.csv": 'Item,Note\nNut,"unclosed\nBolt,fine\nSaw,"two\nlines"\nAxe,a|b,extra\n',
            "one column.csv": "Price\n1,5\n22,75\n",
        }
    )
    stray = results["stray.csv"]
    assert [cite(stray, text) for text in ("unclosed", "Bolt", "two lines")] == ["row 2", "row 3", "row 4"]
    assert "| Axe | a\\|b | extra |" in stray.text
    assert "| 22,75 |" in results["one column.csv"].text


def test_every_row_of_a_long_table_has_its_true_number_and_a_header_near():
    numbers = sorted(random.Random(1).sample(range(2, 900), 500))
    text = "Name,Count\n" + "".join(f"n{row}.,{row}.5\n" if row in numbers else "\n" for row in range(2, 900))
    document = Document.from_json(read("long.csv", text).to_json())
    assert [cite(document, f"n{row}.") for row in numbers] == [f"row {row}" for row in numbers]
    assert cite(document, f"n{numbers[90]}.", f"n{numbers[150]}.") == f"rows {numbers[90]}–{numbers[150]}"
    blocks = document.text.split("\n\n")
    assert len(blocks) == 25
    assert all(block.startswith("| Name | Count |\n") for block in blocks)


def test_in_a_repository_it_keeps_its_own_lines():
    text = 'Report\r\n\r\nItem;Note\r\nNut;"first\r\nsecond"\r\nBolt;ok\r\n'
    document = read("data.csv", text, in_repository=True)
    assert document.text == text
    assert [cite(document, word) for word in ("first", "second", "Bolt")] == ["row 4", "row 4", "row 5"]
    assert header_of(document, "Bolt") == "Item;Note"
    assert header_of(document, "Report") is None

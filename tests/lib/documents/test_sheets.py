import io
from datetime import date, datetime

import openpyxl
import pytest
import xlsxwriter

from quoth.lib.documents.number_format import format_number
from tests.lib.documents.samples import cite, edited, header_of, read, read_all, saved


def workbook(fill, **options):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, options) as book:
        fill(book, book.add_worksheet("Q3"))
    return stream.getvalue()


def test_rows_after_a_long_gap_are_read_whatever_size_the_sheet_declares():
    def fill(book, sheet):
        sheet.write_row("B2", ["Part", "Count"])
        sheet.write_row("B3", ["Washer", 40])
        sheet.write_row("B900000", ["Gasket", 61])
        book.add_worksheet("Blank")
        book.add_worksheet("Q4").write_row("A7", ["Spacer", 18])

    document = read("parts.xlsx", edited(workbook(fill), "xl/worksheets/sheet1.xml", "B2:C900000", "A1"))
    assert document.text == (
        "# Q3\n\n| Part | Count |\n| --- | --- |\n| Washer | 40 |\n| Gasket | 61 |\n\n\f# Q4\n\n| Spacer | 18 |\n"
    )
    assert cite(document, "Gasket") == "sheet Q3, row 900000"
    assert cite(document, "Part", "Washer") == "sheet Q3, rows 2–3"
    assert cite(document, "# Q4") == "sheet Q4"
    assert cite(document, "Gasket", "Spacer") is None


def test_values_are_as_shown():
    def fill(book, sheet):
        sheet.write_formula("A1", "=3*4", None, 12)
        sheet.write("B1", 0.125, book.add_format({"num_format": "0.0%"}))
        sheet.write("C1", date(2031, 3, 14), book.add_format({"num_format": 14}))
        sheet.write("D1", datetime(2031, 3, 14, 9, 5), book.add_format({"num_format": "d mmm yyyy hh:mm"}))
        sheet.write_row("E1", [True, 0.1 + 0.2, "a\r\nb\0"])
        sheet.write_formula("H1", "=1/0", None, "#DIV/0!")
        sheet.write_rich_string("I1", "rich ", book.add_format({"bold": True}), "text")

    files = {
        f"{option}.xlsx": workbook(fill, **{option: True})
        for option in ("usual", "date_1904", "constant_memory")
    }
    expected = "| 12 | 12.5% | 2031-03-14 | 14 Mar 2031 09:05 | TRUE | 0.3 | a b | #DIV/0! | rich text |\n"
    assert {result.text for result in read_all(files).values()} == {"# Q3\n\n" + expected}


def test_a_formula_that_was_never_calculated_is_not_passed_off_as_a_value():
    book = openpyxl.Workbook()
    book.active.append([2, 3, "=A1*B1"])
    with_zero = workbook(lambda _, sheet: sheet.write_row("A1", [2, 3, "=A1*B1"]))
    for document in read_all({"none.xlsx": saved(book), "zero.xlsx": with_zero}).values():
        assert "| 2 | 3 | =A1*B1 |" in document.text
        assert "no saved result (1)" in document.notes[0]


def test_merged_cells_reach_every_row_and_column_they_cover():
    def fill(book, sheet):
        merges = {
            "A1:D1": "Freight",
            "A3:A4": "Region",
            "B3:B4": "Route",
            "C3:D3": "Tonnes",
            "A5:A6": "North",
        }
        for place, text in (merges | {"C7:D7": "closed"}).items():
            sheet.merge_range(place, text, book.add_format())
        sheet.write_row("C4", ["Spring", "Autumn"])
        sheet.write_row("B5", ["Gull", 310, 295])
        sheet.write_row("B6", ["Heron", 428, 764])
        sheet.write_row("A7", ["South", "Tern"])

    document = read("freight.xlsx", workbook(fill))
    assert header_of(document, "Heron") == "| Region | Route | Tonnes / Spring | Tonnes / Autumn |"
    assert "| North | Heron | 428 | 764 |\n| South | Tern | closed | closed |" in document.text
    assert cite(document, "Region") == "sheet Q3, rows 3–4"


def test_comments_text_boxes_and_hidden_sheets():
    def fill(book, sheet):
        sheet.write_row("A1", ["Item", "Cost"])
        sheet.write_row("A2", ["Crane", 900])
        sheet.write_comment("B2", "Agreed by phone", {"author": "Buyer"})
        sheet.write_comment("A9", "Nothing here yet")
        sheet.insert_textbox("D1", "Prices exclude tax")
        hidden = book.add_worksheet("Rates")
        hidden.write("A1", "Margin")
        hidden.hide()

    document = read("costs.xlsx", workbook(fill))
    assert "| Crane | 900 [Comment by Buyer: Agreed by phone] |" in document.text
    assert cite(document, "Nothing here") == "sheet Q3, row 9"
    assert cite(document, "exclude tax") == cite(document, "Crane", "exclude tax") == "sheet Q3"
    assert "\f# Rates (hidden)" in document.text
    assert cite(document, "Margin") == "sheet Rates, row 1"


ACCOUNTING = '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)'


@pytest.mark.parametrize(
    ("code", "stored", "shown"),
    [
        ("General", "0.33333333333333331", "0.3333333333"),
        ("General", "4006381333931", "4006381333931"),
        ("General", "1.2E-5", "0.000012"),
        ("0.00", "2.675", "2.68"),
        ("0.0#", "-0.001", "0.0"),
        ("#,##0", "-1234567.5", "-1,234,568"),
        (ACCOUNTING, "-1234.5", "$(1,234.50)"),
        (ACCOUNTING, "0", "$-"),
        ("[$€-407] #,##0.00;[Red]-0", "5", "€ 5.00"),
        ("00000", "501", "00501"),
        ("[<=9999999]###-####;(###) ###-####", "2125551234", "(212) 555-1234"),
        ('0.0,,"M"', "2450000", "2.5M"),
        ('0 "days"', "3", "3 days"),
        ("0.00E+00", "99999", "1.00E+05"),
        ("# ?/?", "2.75", "2 3/4"),
        (";;;", "5", ""),
        ("dd/mm/yy;@", "47921", "14/03/31"),
        ("[$-F800]dddd\\,\\ mmmm\\ d", "47921", "Friday, March 14"),
        ('yyyy"年"m"月"d"日"', "47921", "2031年3月14日"),
        ('[$-411]ggge"年"m"月"d"日"', "47921", "令和13年3月14日"),
        ("[$-ja-JP]gee.mm.dd", "43585", "H31.04.30"),
        ("[$-404]e/m/d", "47921", "120/3/14"),
        ("[$-1070000]d/mm/yyyy", "47921", "14/03/2574"),
        ("[$-th-TH,107]d/m/yy", "47921", "14/3/74"),
        ("d/m/bbbb", "47921", "14/3/2574"),
        ("[$-1010409]d/m/yyyy", "47921", "14/3/2031"),
        ("[$-1060401]dd/mm/yyyy", "47921", "2031-03-14"),
        ("B2dd/mm/yyyy h:mm", "47921.5", "2031-03-14 12:00"),
        ("0.0 GB", "2.5", "2.5 GB"),
        ("h:mm AM/PM", "0.5208333333333", "12:30 PM"),
        ("[h]:mm", "1.5", "36:00"),
        ("mm:ss.0", "0.00071181", "01:01.5"),
        ("yyyy-mm-dd", "1e300", "1E+300"),
    ],
)
def test_number_formats(code, stored, shown):
    assert format_number(stored, code) == shown

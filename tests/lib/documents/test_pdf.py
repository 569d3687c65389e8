import io

from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

from tests.lib.documents.samples import cite, header_of, pdf, read, refuse

WRAPPED = """The harbour office keeps a record of every vessel that asks for a tempo-
rary berth, sets max_draught * 2 as the limit, and sends the list to the
pilots each morning."""
SENTENCE = WRAPPED.replace("-\n", "").replace("\n", " ")


def flowed(*story):
    stream = io.BytesIO()
    SimpleDocTemplate(stream).build(list(story))
    return stream.getvalue()


def test_pages_keep_their_numbers_and_sentences_stay_whole():
    document = read("report.pdf", pdf("Opening words.", "", WRAPPED))
    assert document.text == f"Opening words.\n\n\f{SENTENCE}\n"
    assert cite(document, "pilots") == "page 3"
    assert cite(document, "Opening", "pilots") == "pages 1–3"
    assert document.notes == ()


def test_a_long_file_is_read_to_its_end():
    document = read("long.pdf", pdf(*(f"This is leaf {number}." for number in range(1, 1011))))
    assert [cite(document, f"leaf {page}.") for page in (50, 51, 1010)] == ["page 50", "page 51", "page 1010"]


def test_columns_are_read_in_order_and_emphasis_leaves_no_marks():
    def columns(canvas):
        for x, word in ((60, "left"), (320, "right")):
            for row in range(12):
                canvas.drawString(x, 700 - 14 * row, f"the {word} column goes on with its line {row} and")

    text = read("a.pdf", pdf(columns)).text
    assert text.index("left column goes on with its line 11") < text.index("right column")
    styled = Paragraph("The fee is <b>never</b> paid <i>in cash</i>.", getSampleStyleSheet()["BodyText"])
    assert read("b.pdf", flowed(styled)).text == "The fee is never paid in cash.\n"


def test_a_table_keeps_its_rows_and_its_header_over_the_page():
    rows = [[f"Depot {chr(65 + row % 26)}{row}", f"{row * 37:,}", f"{row}.5"] for row in range(1, 61)]
    table = Table(
        [["Site", "Stock", "Rate"], *rows], colWidths=120, style=[("GRID", (0, 0), (-1, -1), 1, "black")]
    )
    document = read("stock.pdf", flowed(table))
    assert all(f"| {' | '.join(row)} |" in document.text for row in rows)
    assert cite(document, "| 60.5") == "page 2"
    assert header_of(document, "| 60.5") == "| Site | Stock | Rate |"


def test_rows_that_share_one_ruled_box_stay_apart():
    rows = [
        ["Site", "Stock", "Rate"],
        *(["North\nSouth", f"1{n}0\n2{n}0", f"{n}.5\n{n}.75"] for n in range(4)),
    ]
    table = Table(rows, colWidths=120, style=[("GRID", (0, 0), (-1, -1), 1, "black")])
    assert "| North | 120 | 2.5 |\n| South | 220 | 2.75 |" in read("a.pdf", flowed(table)).text


def test_a_footnote_mark_does_not_change_a_number():
    style = getSampleStyleSheet()["BodyText"]
    text = read("a.pdf", flowed(Paragraph("The town has 8,935<super>3</super> people.", style))).text
    assert text == "The town has 8,935^3 people.\n"


def test_text_in_any_direction_is_kept():
    def page(canvas):
        for row in range(45):
            canvas.drawString(
                72, 780 - 14 * row, "An ordinary line of the body text, which fills most of the page."
            )
        canvas.rotate(90)
        canvas.drawString(100, -30, "Revision K7")

    assert read("a.pdf", pdf(page)).text.count("Revision K7") == 1


def test_comments_and_form_values():
    def form(canvas):
        canvas.drawString(72, 720, "Application for a berth")
        canvas.acroForm.textfield(name="vessel", tooltip="Vessel name", value="Grey Heron", x=72, y=600)
        canvas.acroForm.checkbox(name="Insured", checked=True, x=72, y=500)
        canvas.acroForm.checkbox(name="Hazardous", checked=False, x=72, y=400)
        canvas.textAnnotation("Ask about the mast", Rect=(9, 9, 30, 30))

    text = read("form.pdf", pdf(form)).text
    assert "Vessel name: Grey Heron\nInsured: Yes\n" in text
    assert "Comment: Ask about the mast" in text
    assert "Hazardous" not in text


def test_only_a_password_to_open_locks_it():
    assert refuse("a.pdf", pdf("Secret.", encrypt="word")).code == "locked"
    no_printing = StandardEncryption("", "owner", canPrint=0)
    assert read("a.pdf", pdf("Open to all.", encrypt=no_printing)).text == "Open to all.\n"

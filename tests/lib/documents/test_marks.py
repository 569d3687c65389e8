"""Strikes, superscripts and form values, in every format that can show them."""

import docx
import pptx
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.pdfbase.pdfdoc import PDFArray, PDFDictionary, PDFName
from reportlab.platypus import Paragraph, Table

from tests.lib.documents.samples import edited, pdf, read, read_all, saved, unzipped, zipped
from tests.lib.documents.test_html import book
from tests.lib.documents.test_pdf import flowed
from tests.lib.documents.test_sheets import workbook
from tests.lib.documents.test_word import package

# Each run's text, and whether it is struck, underlined or raised. Editors cut a power into runs.
RUNS = [
    *(("Berth 30 is held ", ""), ("30", "strike"), ("45", "u"), (" days, ", ""), ("with no fee", "strike")),
    *((", to 10", ""), ("-", "super"), ("12", "super"), (" bar or 2", ""), ("n", "super")),
    *((" from the 4", ""), ("th", "super"), (" on.", "")),
]
SENTENCE = "Berth 30 is held ~~30~~45 days, ~~with no fee~~, to 10^-12 bar or 2^n from the 4th on."
BODY = getSampleStyleSheet()["BodyText"]


def tagged(**tags):
    return "".join(f"<{tags[look]}>{text}</{tags[look].split()[0]}>" if look else text for text, look in RUNS)


def in_word(*, by_style):
    source = docx.Document()
    source.styles.add_style("Dropped", docx.enum.style.WD_STYLE_TYPE.CHARACTER).font.strike = True
    paragraph = source.add_paragraph()
    for text, look in RUNS:
        run = paragraph.add_run(text, "Dropped" if by_style and look == "strike" else None)
        run.font.strike = None if by_style else look == "strike"
        run.font.underline, run.font.superscript = look == "u", look == "super"
    return saved(source)


def in_slides():
    source = pptx.Presentation()
    slide = source.slides.add_slide(source.slide_layouts[6])
    paragraph = slide.shapes.add_textbox(0, 0, 99, 99).text_frame.paragraphs[0]
    settings = {"strike": ("strike", "sngStrike"), "super": ("baseline", "30000")}
    for text, look in RUNS:
        run = paragraph.add_run()
        run.text = text
        run.font._element.set(*settings.get(look, ("strike", "noStrike")))
    return saved(source)


def in_sheet(book, sheet):
    fonts = {"strike": {"font_strikeout": True}, "u": {"underline": 1}, "super": {"font_script": 1}, "": {}}
    sheet.write_rich_string(
        "A1", *(part for text, look in RUNS for part in (book.add_format(fonts[look]), text))
    )


def test_every_format_marks_strikes_and_powers_alike():
    by_class = tagged(
        strike='span class="c1"', u='span class="c2"', super='span style="vertical-align:super"'
    )
    css = ".c2{text-decoration:underline} /* old */ span.c1, .c9 {color:red;text-decoration: line-through}"
    chapter = edited(book(), "text/a.xhtml", "Afterword.", by_class)
    styled = edited(chapter, "text/book.opf", "</metadata>", '</metadata><item id="s" href="s.css"/>')
    results = read_all(
        {
            "a.pdf": flowed(Paragraph(tagged(strike="strike", u="u", super="super"), BODY)),
            "a.docx": in_word(by_style=False),
            "styled.docx": in_word(by_style=True),
            "a.pptx": in_slides(),
            "a.xlsx": workbook(in_sheet),
            "inline.xlsx": workbook(in_sheet, constant_memory=True),
            "a.html": f"<p>{tagged(strike='del', u='u', super='sup')}</p>",
            "styled.html": f"<style>{css}</style><p>{by_class}</p>",
            "a.epub": zipped(unzipped(styled) | {"text/s.css": css}),
        }
    )
    assert {name: result.text.splitlines()[-1] for name, result in results.items()} == dict.fromkeys(
        results, SENTENCE
    )


def test_a_struck_row_is_marked_in_each_cell_and_rules_strike_nothing():
    rows = [
        ["Carrier", "Route", "Rebate"],
        ["Gull", "North", "20%"],
        ["Tern", "North", "20%"],
        ["Skua", "West", "5%"],
    ]

    def fill(book, sheet):
        for number, row in enumerate(rows):
            style = book.add_format({"font_strikeout": row[0] == "Tern", "num_format": "0%"})
            sheet.write_row(number, 0, [float(c[:-1]) / 100 if "%" in c else c for c in row], style)

    cells = [
        [Paragraph(f"<strike>{c}</strike>" if row[0] == "Tern" else c, BODY) for c in row] for row in rows
    ]
    html = "".join(
        f'<tr style="text-decoration:{"line-through" if row[0] == "Tern" else "none"}"><td>{"<td>".join(row)}'
        for row in rows
    )
    files = {
        "a.pdf": flowed(Table(cells, colWidths=120, style=[("GRID", (0, 0), (-1, -1), 1, "black")])),
        "a.xlsx": workbook(fill),
        "a.html": f"<table>{html}</table>",
    }
    for result in read_all(files).values():
        assert (
            "| Gull | North | 20% |\n| ~~Tern~~ | ~~North~~ | ~~20%~~ |\n| Skua | West | 5% |" in result.text
        )


def test_what_is_drawn_over_a_pdf():
    def page(canvas):
        canvas.drawString(72, 700, "The toll is 18 crowns.")
        corners = PDFArray([128, 711, 142, 711, 128, 697, 142, 697])
        note = {
            "Subtype": PDFName("StrikeOut"),
            "Rect": PDFArray([128, 697, 142, 711]),
            "QuadPoints": corners,
        }
        canvas._addAnnotation(PDFDictionary(note))
        canvas.drawString(200, 600, "A label on a chart's grid.")
        canvas.line(72, 603.5, 500, 603.5)
        canvas.beginForm("old")
        canvas.drawString(0, 50, "No night sailings.")
        canvas.line(0, 53.5, 92, 53.5)
        canvas.endForm()
        canvas.translate(72, 400)
        canvas.doForm("old")

    text = read("a.pdf", pdf(page)).text
    assert text.split("\n\n") == [
        "The toll is ~~18~~ crowns.",
        "A label on a chart's grid.",
        "~~No night sailings.~~\n",
    ]


def test_a_footnote_mark_is_no_power():
    story = ["A mooring costs $310<super>4</super> a year.", "", "<super>4</super> Before harbour dues."]
    files = {
        "a.pdf": flowed(*(Paragraph(text or "H<sub>2</sub>O is free.", BODY) for text in story)),
        "a.html": '<p>A mooring costs $310<sup><a href="#fn4">4</a></sup> a year. H<sub>2</sub>O is free.</p>',
    }
    for result in read_all(files).values():
        assert "$310[^4] a year" in result.text
        assert result.text.count("^") == 1


def test_form_values():
    def form(canvas):
        fields = canvas.acroForm
        canvas.drawString(72, 700, "Berth size:")
        sizes = [("Small", "s"), ("Large", "l")]
        fields.choice(name="Combo1", value="l", options=sizes, x=150, y=694, height=20)
        for x, term in ((150, "Monthly"), (300, "Yearly")):
            fields.radio(name="Term", value=f"Choice{x}", selected=term == "Yearly", x=x, y=644, size=18)
            canvas.drawString(x + 24, 650, term)

    def fill(book, sheet):
        sheet.write_column("A1", ["Berth size:", "Term:"])
        sheet.insert_button("F9", {})
        book.add_worksheet("Lists").write_column("C4", ["Small", "Large"])

    def control(kind, row, label, settings):
        anchor = f"<x:Anchor>1, 0, {row}, 2, 2, 0, {row + 1}, 0</x:Anchor>"
        data = f'<x:ClientData ObjectType="{kind}">{anchor}{settings}</x:ClientData>'
        return f"<v:shape><v:textbox><div>{label}<br></div></v:textbox>{data}</v:shape>"

    controls = control("Drop", 0, "", "<x:FmlaRange>Lists!$C$4:$C$5</x:FmlaRange><x:Sel>2</x:Sel>")
    controls += control("Radio", 1, "Yearly", "<x:Checked>1</x:Checked>")
    entries = '<w:result w:val="1"/><w:listEntry w:val="Small"/><w:listEntry w:val="Large"/>'
    word = (
        "<w:p><w:r><w:t>Berth size: </w:t></w:r>"
        f"<w:r><w:fldChar><w:ffData><w:ddList>{entries}</w:ddList></w:ffData></w:fldChar></w:r></w:p>"
        "<w:p><w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr>"
        "<w:sdtContent><w:r><w:t>Monthly</w:t></w:r></w:sdtContent></w:sdt></w:p>"
        "<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:p><w:r><w:t>Name</w:t></w:r></w:p></w:sdt>"
    )
    html = (
        "<p>Berth size: <select><option>Small<option selected>Large</select></p>"
        "<p><input type=radio> Monthly <input type=radio checked> Yearly</p>"
        '<p>Vessel: <input value="Grey Heron"><input type=hidden value=a><input type=password value=b></p>'
    )
    files = {
        "a.pdf": pdf(form),
        "a.xlsx": edited(workbook(fill), "xl/drawings/vmlDrawing1.vml", "</xml>", f"{controls}</xml>"),
        "a.docx": package(word),
        "a.html": html,
        "a.epub": edited(book(), "text/a.xhtml", "<p>Afterword.</p>", html),
    }
    texts = {name: result.text for name, result in read_all(files).items()}
    assert texts["a.pdf"].endswith("Berth size: Large\nTerm: ☒ Yearly\n")
    assert all(row in texts["a.xlsx"] for row in ("| Berth size: | Large |", "| Term: | ☒ Yearly |"))
    assert texts["a.docx"] == "Berth size: Large\n\n[Not filled in: Monthly]\n\n[Not filled in: Name]\n"
    assert texts["a.html"] == "Berth size: Large\n\n☐ Monthly ☒ Yearly\n\nVessel: Grey Heron\n"
    assert texts["a.epub"].endswith(texts["a.html"])


def test_each_struck_sentence_has_its_own_marks():
    text = "Dogs travel free. Cats do not."
    files = {"a.pdf": flowed(Paragraph(f"<strike>{text}</strike>", BODY)), "a.html": f"<s><p>{text}</p></s>"}
    assert {result.text for result in read_all(files).values()} == {
        "~~Dogs travel free.~~ ~~Cats do not.~~\n"
    }

import io

import docx
import pptx
from reportlab.lib.utils import ImageReader

from quoth.lib.documents import reader_identity, refusal_by_name
from tests.lib.documents.samples import cite, encoded, pdf, picture, read_all, saved

SCAN = picture("The north gate closes at 9:45 on each", "weekday evening.")
WORDS = "The north gate closes at 9:45 on each weekday evening."


def stamped_scan(canvas):
    canvas.drawImage(ImageReader(SCAN), 0, 150, 595, 595)
    canvas.drawString(72, 40, "Scanned at reception")


def pasted_in_word():
    document = docx.Document()
    document.add_picture(io.BytesIO(encoded(SCAN)))
    return saved(document)


def pasted_in_slides():
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[0]).shapes.title.text = "Typed"
    deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_picture(io.BytesIO(encoded(SCAN)), 0, 0)
    return saved(deck)


def test_without_the_extra_each_pictured_page_is_named(without_ocr):
    results = read_all(
        {
            "scan.pdf": pdf(SCAN, SCAN),
            "mixed.pdf": pdf("Typed.", SCAN, "", "Typed.", SCAN, stamped_scan, SCAN),
            "photo.JPG": encoded(SCAN, "JPEG"),
            "pasted.docx": pasted_in_word(),
            "pasted.pptx": pasted_in_slides(),
        }
    )
    assert results["scan.pdf"].reason.startswith("Pages 1–2 need OCR. Install")
    assert results["mixed.pdf"].notes[0].startswith("Pages 2, 5–7 need OCR.")
    assert results["pasted.pptx"].notes[0].startswith("Slide 2 needs OCR.")
    for name in ("scan.pdf", "photo.JPG", "pasted.docx"):
        assert results[name].code == "needs_ocr"
        assert "quoth[ocr]" in results[name].reason


def test_with_the_extra_they_are_read(with_ocr):
    blank = picture()
    results = read_all(
        {
            "mixed.pdf": pdf("Typed.", stamped_scan),
            "fax.tiff": encoded(blank, "TIFF", save_all=True, append_images=[SCAN.rotate(180)]),
            "pasted.docx": pasted_in_word(),
            "blank.png": encoded(blank),
            "icon.png": encoded(SCAN.resize((32, 32))),
            "cut.png": encoded(SCAN)[:200],
        }
    )
    assert cite(results["mixed.pdf"], WORDS) == cite(results["fax.tiff"], WORDS) == "page 2"
    assert results["mixed.pdf"].notes == ()
    assert results["fax.tiff"].notes[0].startswith("OCR found no text on page 1.")
    assert results["pasted.docx"].text == WORDS + "\n"
    assert [results[name].code for name in ("blank.png", "icon.png", "cut.png")] == [
        "empty",
        "empty",
        "damaged",
    ]


def test_installing_the_extra_changes_the_readers_identity(with_ocr, request):
    installed = reader_identity()
    request.getfixturevalue("without_ocr")
    assert reader_identity() != installed


def test_images_and_figures_in_a_repository_cost_no_ocr():
    assert refusal_by_name("static/logo.png", in_repository=True).code == "image"
    figure = pdf(lambda canvas: canvas.drawImage(ImageReader(SCAN), 0, 0, 200, 200), pagesize=(200, 200))
    assert read_all({"plot.pdf": figure}, in_repository=True)["plot.pdf"].code == "image"

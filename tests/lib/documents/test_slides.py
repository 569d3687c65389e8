import pptx
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from tests.lib.documents.samples import cite, edited, header_of, read, relationships, saved, unzipped, zipped

PLACE = (0, 0, 999, 999)


def deck(*titles):
    presentation = pptx.Presentation()
    for title in titles:
        presentation.slides.add_slide(presentation.slide_layouts[1]).shapes.title.text = title
    return presentation


def test_slides_are_numbered_as_shown_and_keep_their_own_notes():
    source = deck("Last", "First", "", "Third")
    source.slides[0].notes_slide.notes_text_frame.text = "The trial runs for 73 days."
    source.slides[1].placeholders[1].text = "On schedule"
    order = source.element.sldIdLst
    order.append(order[0])

    document = read("plan.pptx", saved(source))
    assert document.text == (
        "# First\n\n- On schedule\n\n\f# Third\n\n\f# Last\n\nSpeaker notes: The trial runs for 73 days.\n"
    )
    assert cite(document, "73 days") == "slide 4"
    assert cite(document, "schedule", "Third") == "slides 1–3"
    assert document.notes == ()


def test_tables_groups_and_charts_of_any_kind():
    source = deck("Figures")
    shapes = source.slides[0].shapes
    shapes.add_group_shape().shapes.add_textbox(*PLACE).text = "Grouped words"
    table = shapes.add_table(2, 2, *PLACE).table
    for cell, text in zip(table.iter_cells(), ["Crop", "Yield", "Oats", "4"], strict=True):
        cell.text = text
    data = CategoryChartData(number_format="0%")
    data.categories = ["North", "South"]
    data.add_series("Share", [0.25, 0.75])
    chart = shapes.add_chart(XL_CHART_TYPE.BAR_CLUSTERED, *PLACE, data).chart

    document = read("a.pptx", edited(saved(source), chart.part.partname[1:], "barChart", "bar3DChart"))
    assert "Grouped words" in document.text
    assert header_of(document, "Oats") == "| Crop | Yield |"
    assert header_of(document, "| South | 75% |") == "| Category | Share |"


def test_comments_and_a_missing_slide():
    members = unzipped(saved(deck("Kept", "Lost")))
    del members["ppt/slides/slide2.xml"]
    members["ppt/slides/_rels/slide1.xml.rels"] = relationships(("comments", "/ppt/comments/1.xml"))
    members["ppt/comments/1.xml"] = "<cmLst><cm><text>Check this</text></cm></cmLst>"
    document = read("a.pptx", zipped(members))
    assert document.text == "# Kept\n\nComment: Check this\n"
    assert document.notes == ("Slide 2 could not be found in the file.",)

from quoth.lib.documents import Document, plain_document
from tests.lib.documents.samples import cite, header_of

GUIDE = """\
---
title: front matter
---
Before any heading.
# Guide to **[pumps](x)** {#top}
Opening.
```sh
# a comment, not a heading
```
## Start `pump_2`
Press green.\rStill this line.

Stopping
--------
| Part | Torque |
| --- | --- |
| Bolt | 12 Nm |

Press red.
# Appendix
Spares.
"""


def test_lines_are_cited_by_the_section_that_holds_them_all():
    document = plain_document("docs/GUIDE.MD", GUIDE)
    assert document.text == GUIDE
    assert cite(document, "Before any") is None
    assert cite(document, "a comment") == "section “Guide to pumps”"
    assert cite(document, "Still this") == "section “Start pump_2”"
    assert cite(document, "Stopping", "Press red") == "section “Stopping”"
    assert cite(document, "Press green", "Press red") == "section “Guide to pumps”"
    assert cite(document, "Press red", "Spares") is None
    assert document.locate(0, 1) is document.locate(99, 100) is None


def test_table_rows_know_their_header():
    document = plain_document("guide.md", GUIDE.replace("\n", "\r\n"))
    assert header_of(document, "Bolt") == "| Part | Torque |"
    assert header_of(document, "Torque") is header_of(document, "Press red") is None


def test_other_text_has_no_locators():
    assert plain_document("run.py", "# a comment\nx = 1\n").locate(1, 2) is None


def test_the_stored_form_keeps_everything():
    document = plain_document("guide.md", GUIDE)
    stored = Document.from_json(document.to_json().encode())
    assert stored == document
    assert cite(stored, "Bolt") == "section “Stopping”"

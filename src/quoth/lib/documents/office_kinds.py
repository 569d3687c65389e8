"""Telling Word, PowerPoint and Excel files apart by their main part, and handing each to its reader."""

from quoth.base.errors import InvalidInput
from quoth.lib.documents.archive import Archive, local_name
from quoth.lib.documents.document import Document
from quoth.lib.documents.office import Part
from quoth.lib.documents.refusals import damaged
from quoth.lib.documents.sheets import read_sheets
from quoth.lib.documents.slides import read_slides
from quoth.lib.documents.word import read_word


def read_office(archive: Archive, *, ocr: bool) -> Document:
    usual = ("word/document.xml", "ppt/presentation.xml", "xl/workbook.xml")
    main = Part(archive, "").first("officeDocument") or next(
        (Part(archive, name) for name in usual if name in archive), None
    )
    if main is None or not main.name.lower().endswith(".xml"):
        if main or "mimetype" in archive:
            raise InvalidInput(
                "It is in another format than its name says.",
                "Save it as .docx, .xlsx or .pptx.",
                code="unsupported",
            )
        raise damaged("it is a zip archive with no document in it")
    root = main.xml()
    match local_name(root):
        case "document":
            return read_word(main, root, ocr=ocr)
        case "presentation":
            return read_slides(main, root, ocr=ocr)
        case "workbook":
            return read_sheets(main, root, ocr=ocr)
    raise damaged("it is not a Word, PowerPoint or Excel file")

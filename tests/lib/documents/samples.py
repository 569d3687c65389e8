"""Small files that the tests build, and ways to read them."""

import io
import tempfile
import zipfile
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from quoth.lib.documents import Document, Unreadable, read_documents


def read_all(files, *, in_repository=False):
    """Results by name, for {name: bytes or text}. The stored files have no extension, as in the product."""
    with tempfile.TemporaryDirectory() as folder:
        stored = [(name, Path(folder, str(index))) for index, name in enumerate(files)]
        for name, file in stored:
            file.write_bytes(files[name].encode() if isinstance(files[name], str) else files[name])
        return dict(zip(files, read_documents(stored, in_repository=in_repository), strict=True))


def read(name, data, **options):
    result = read_all({name: data}, **options)[name]
    assert isinstance(result, Document), result
    return result


def refuse(name, data, **options):
    result = read_all({name: data}, **options)[name]
    assert isinstance(result, Unreadable), result.text
    return result


def line_of(document, text):
    return document.text.count("\n", 0, document.text.index(text)) + 1


def cite(document, text, last_text=None):
    locator = document.locate(line_of(document, text), line_of(document, last_text or text))
    return str(locator) if locator else None


def header_of(document, text):
    return document.table_header(line_of(document, text))


def saved(thing):
    """The bytes of anything with a `save` method."""
    stream = io.BytesIO()
    thing.save(stream)
    return stream.getvalue()


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return stream.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


# One text, one workbook and one deck that were written for these tests, as LibreOffice saves them in each of the
# older formats, an Outlook message, and a .doc with a struck style and a form.
SAVED = unzipped(Path(__file__).with_name("saved.zip").read_bytes())


def edited(data, member, old, new):
    members = unzipped(data)
    assert old.encode() in members[member]
    return zipped(members | {member: members[member].replace(old.encode(), new.encode())})


def relationships(*entries):
    """A .rels part for (kind, target) pairs, with ids r1, r2 and so on."""
    base = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    listed = "".join(
        f'<Relationship Id="r{number}" Type="{base}/{kind}" Target="{target}"/>'
        for number, (kind, target) in enumerate(entries, 1)
    )
    namespace = "http://schemas.openxmlformats.org/package/2006/relationships"
    return f'<Relationships xmlns="{namespace}">{listed}</Relationships>'


def picture(*lines, size=(760, 760)):
    image = Image.new("RGB", size, "white")
    font = ImageFont.load_default(30)
    ImageDraw.Draw(image).multiline_text((30, 60), "\n".join(lines), "black", font, spacing=12)
    return image


def encoded(image, kind="PNG", **options):
    stream = io.BytesIO()
    image.save(stream, kind, **options)
    return stream.getvalue()


def pdf(*pages, **options):
    """Each page is its text, a picture to fill it, or a function that draws on the canvas."""
    canvas = Canvas(None, **options)
    for page in pages:
        if isinstance(page, str):
            text = canvas.beginText(72, 720)
            text.textLines(page)
            canvas.drawText(text)
        elif callable(page):
            page(canvas)
        else:
            canvas.drawImage(ImageReader(page), 0, 150, 595, 595)
        canvas.showPage()
    return canvas.getpdfdata()

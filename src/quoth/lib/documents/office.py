"""What Word, PowerPoint and Excel files share: parts, their relationships, charts and drawings."""

from collections.abc import Iterator
from io import BytesIO
from posixpath import split

from quoth.base.errors import InvalidInput
from quoth.lib.documents.archive import Archive, Element, attribute, integer, local_name, resolve
from quoth.lib.documents.equations import equation_text
from quoth.lib.documents.marks import PLAIN, Look, marked
from quoth.lib.documents.number_format import format_number
from quoth.lib.documents.ocr import recognise_embedded
from quoth.lib.documents.refusals import INSTALL_OCR
from quoth.lib.documents.tables import Cell, write_grid
from quoth.lib.documents.writer import Writer, squash


class Part:
    """A member of the archive. Relationships to members that are not there are ignored, as Office does."""

    def __init__(self, archive: Archive, name: str) -> None:
        self.archive = archive
        self.name = name
        self._targets: dict[str, tuple[str, str]] | None = None

    def xml(self) -> Element:
        return self.archive.xml(self.name)

    def by_id(self, identifier: str | None) -> "Part | None":
        target = self._relationships().get(identifier or "")
        return Part(self.archive, target[1]) if target else None

    def related(self, *kinds: str) -> list["Part"]:
        names = dict.fromkeys(name for kind, name in self._relationships().values() if kind in kinds)
        return [Part(self.archive, name) for name in names]

    def first(self, kind: str) -> "Part | None":
        return next(iter(self.related(kind)), None)

    def elements(self, kind: str, tag: str) -> Iterator[Element]:
        """Every `tag` element in the related parts of this kind."""
        for part in self.related(kind):
            yield from part.xml().iter("{*}" + tag)

    def _relationships(self) -> dict[str, tuple[str, str]]:
        if self._targets is None:
            folder, file = split(self.name)
            listing = f"{folder}/_rels/{file}.rels"
            self._targets = {}
            for entry in self.archive.xml(listing) if listing in self.archive else ():
                target = resolve(self.name, entry.get("Target", ""))
                if entry.get("TargetMode") != "External" and target in self.archive:
                    self._targets[entry.get("Id", "")] = (entry.get("Type", "").rpartition("/")[2], target)
        return self._targets


def drop_fallbacks(root: Element) -> Element:
    """Newer features are stored twice, the second time for old programs."""
    for fallback in list(root.iter("{*}Fallback")):
        fallback.clear()
    return root


def comment(author: str | None, text: str) -> str:
    return squash(f"Comment by {author}: {text}" if author else f"Comment: {text}")


def drawing_text(element: Element | None) -> str:
    """The text of a shape, title or table cell, with a line for each paragraph."""
    if element is None:
        return ""
    return "\n".join(filter(None, map(drawing_paragraph, element.iter("{*}p"))))


def drawing_paragraph(paragraph: Element) -> str:
    runs = []
    for child in paragraph:
        if local_name(child) == "br":
            runs.append((" ", PLAIN))
        elif (math := child.find(".//{*}oMath")) is not None:
            runs.append((equation_text(math), PLAIN))
        elif text := child.findtext("{*}t"):
            runs.append((text, _look(child.find("{*}rPr"))))
    return squash(marked(runs))


def _look(properties: Element | None) -> Look:
    if properties is None:
        return PLAIN
    # Strict files give the height as "30%".
    is_raised = integer(properties.get("baseline", "").rstrip("%"), 0) > 0
    return Look(properties.get("strike", "noStrike") != "noStrike", is_raised)


def write_graphics(writer: Writer, part: Part, holder: Element) -> None:
    """The charts and SmartArt that `holder` refers to."""
    for reference in holder.iter("{*}chart", "{*}relIds"):
        if chart := part.by_id(attribute(reference, "id")):
            _write_chart(writer, chart.xml())
        elif diagram := part.by_id(attribute(reference, "dm")):
            for text in drawing_text(diagram.xml()).split("\n"):
                writer.item(text)


def _write_chart(writer: Writer, chart: Element) -> None:
    """Its titles and the values that it shows, which every kind of chart stores alike."""
    titles = [drawing_text(title) or title.findtext(".//{*}v") for title in chart.iter("{*}title")]
    writer.paragraph(squash("Chart: " + "; ".join(filter(None, titles))).rstrip(":"))
    categories: dict[int, str] = {}
    columns: list[tuple[str, dict[int, str]]] = []
    for number, series in enumerate(chart.iter("{*}ser"), 1):
        name = series.findtext("{*}tx//{*}v") or f"Series {number}"
        own = _points(series, "cat") or _points(series, "xVal")
        if categories and own and own != categories:
            _write_series(writer, categories, columns)
            columns = []
        categories = own or categories
        columns.append((name, _points(series, "val") or _points(series, "yVal")))
    _write_series(writer, categories, columns)


def _write_series(
    writer: Writer, categories: dict[int, str], columns: list[tuple[str, dict[int, str]]]
) -> None:
    if indexes := sorted({index for _, values in columns for index in values}):
        header = [Cell(name, stands_out=True) for name in ("Category", *(name for name, _ in columns))]
        series = [categories, *(values for _, values in columns)]
        write_grid(
            writer, [header, *([Cell(values.get(index, "")) for values in series] for index in indexes)]
        )


def _points(series: Element, role: str) -> dict[int, str]:
    points: dict[int, str] = {}
    code = series.findtext(f"{{*}}{role}//{{*}}formatCode")
    for point in series.iterfind(f"{{*}}{role}//{{*}}pt"):
        value = point.findtext("{*}v") or ""
        points.setdefault(integer(point.get("idx"), 0), format_number(value, code) if code else value)
    return points


def write_pictures(writer: Writer, part: Part) -> bool:
    """Read the pictures in `part` by OCR, and say whether they held any text."""
    before = writer.characters
    for picture in part.related("image"):
        for paragraph in recognise_embedded(BytesIO(part.archive.read(picture.name))):
            writer.paragraph(paragraph)
    return writer.characters > before


def read_pictures_instead(writer: Writer, parts: list[Part], *, ocr: bool) -> None:
    """For a file with no text of its own, such as scans pasted into Word."""
    if not ocr and any(part.related("image") for part in parts):
        raise InvalidInput("It holds only pictures, which need OCR.", INSTALL_OCR, code="needs_ocr")
    for part in parts:
        write_pictures(writer, part)

"""Text from pictures, through the optional RapidOCR."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from quoth.base.errors import InvalidInput, Unavailable
from quoth.base.process_pool import restart_clock
from quoth.lib.documents.document import Document
from quoth.lib.documents.limits import MAX_IMAGE_PIXELS, MAX_PAGES
from quoth.lib.documents.paragraphs import Line, paragraphs
from quoth.lib.documents.refusals import INSTALL_OCR, damaged, empty, numbered, too_large
from quoth.lib.documents.writer import Writer

if TYPE_CHECKING:
    from PIL.Image import Image

# The engine shrinks anything larger to this.
LONGEST_SIDE = 2_000
_LARGEST_ICON = 128
_LEAST_SCORE, _SURE_SCORE = 0.5, 0.9
_LEAST_SURE_SHARE, _SURE_SHARE_WHEN_UPRIGHT = 0.3, 0.7
_STAGES = ("Det", "Cls", "Rec")
_SCRIPTS = "It reads Latin, Chinese and Japanese script."


def report_unread(writer: Writer, unit: str, numbers: list[int], *, ocr: bool) -> None:
    """Name the pictured pages or slides that gave no text: in a note, or as a refusal if nothing else did."""
    if not numbers:
        return
    which = numbered(unit, numbers)
    if ocr:
        error = InvalidInput(f"OCR found no text on {which.lower()}.", _SCRIPTS, code="empty")
    else:
        error = InvalidInput(f"{which} need{'s' * (len(numbers) == 1)} OCR.", INSTALL_OCR, code="needs_ocr")
    if not writer.characters:
        raise error
    writer.notes.append(str(error))


def read_image(file: Path) -> Document:
    with file.open("rb") as stream:
        pages = [recognise(frame) for frame in _frames(stream)]
    if not any(pages):
        raise InvalidInput("OCR found no text in it.", _SCRIPTS, code="empty")
    writer = Writer("page" if len(pages) > 1 else None)
    for number, page in enumerate(pages, 1):
        writer.begin(number)
        for paragraph in page:
            writer.paragraph(paragraph)
    report_unread(writer, "page", [number for number, page in enumerate(pages, 1) if not page], ocr=True)
    return writer.finish()


def recognise_embedded(stream: IO[bytes]) -> list[str]:
    """The paragraphs in a picture inside a document. An icon or a vector drawing has none."""
    try:
        return [paragraph for frame in _frames(stream) for paragraph in recognise(frame)]
    except InvalidInput:
        return []


def _frames(stream: IO[bytes]) -> Iterator["Image"]:
    from PIL import Image, ImageOps

    Image.MAX_IMAGE_PIXELS = None
    try:
        # Naming the formats keeps Pillow from handing a disguised PostScript file to Ghostscript.
        image = Image.open(stream, formats=("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "AVIF"))
        # The frames of a TIFF are pages; those of other formats are an animation.
        count = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
        if count > MAX_PAGES:
            raise too_large(f"It has {count:,} pages", f"{MAX_PAGES:,}")
        for index in range(count):
            image.seek(index)
            if image.width * image.height > MAX_IMAGE_PIXELS:
                size = f"{image.width:,} by {image.height:,} pixels"
                raise too_large(f"It is {size}", f"{MAX_IMAGE_PIXELS // 10**6} million pixels")
            if count == 1 and max(image.size) <= _LARGEST_ICON:
                raise empty("It is an icon, too small to hold text.")
            yield _on_white(ImageOps.exif_transpose(image))
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise damaged("it is cut short, or is not an image") from error


def _on_white(image: "Image") -> "Image":
    from PIL import Image

    if image.mode.startswith("I;16"):
        image = image.point(lambda value: value / 256)
    if not image.has_transparency_data:
        return image.convert("RGB")
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")


@dataclass(slots=True)
class _Box:
    text: str
    score: float
    left: float
    top: float
    right: float
    bottom: float


def recognise(image: "Image") -> list[str]:
    """The paragraphs on one page."""
    darkest, lightest = image.convert("L").getextrema()
    if darkest == lightest:
        return []
    boxes = _find_boxes(image)
    if 2 * sum(box.bottom - box.top > 2 * (box.right - box.left) for box in boxes) > len(boxes):
        image = image.rotate(90, expand=True)
        boxes = _find_boxes(image)
    if _sure_share(boxes) < _SURE_SHARE_WHEN_UPRIGHT:
        boxes = max(boxes, _find_boxes(image.rotate(180)), key=_sure_share)
    # A script that the engine does not know comes out as nonsense, which is worse than a note that says so.
    if _sure_share(boxes) < _LEAST_SURE_SHARE:
        return []
    boxes = [box for box in boxes if box.score >= _LEAST_SCORE and box.text.strip()]
    return [paragraph for column in _columns(boxes) for paragraph in paragraphs(_lines(column))]


def _sure_share(boxes: list[_Box]) -> float:
    """How much of the writing found, by width, was read with confidence."""
    if not boxes:
        return 1
    sure = sum(box.right - box.left for box in boxes if box.score >= _SURE_SCORE)
    return sure / sum(box.right - box.left for box in boxes)


def _find_boxes(image: "Image") -> list[_Box]:
    # The engine can right each upside-down line, but would leave the lines in reverse order.
    result = _engine()(image, use_cls=False, text_score=0)
    restart_clock()
    if not getattr(result, "txts", None):
        return []
    return [
        _Box(text, score, *map(float, corners.min(axis=0)), *map(float, corners.max(axis=0)))
        for text, score, corners in zip(result.txts, result.scores, result.boxes, strict=True)
    ]


def _columns(boxes: list[_Box]) -> list[list[_Box]]:
    """Two columns of prose, with what spans them above and below, or else everything as one."""
    if not boxes:
        return []
    start, end = min(box.left for box in boxes), max(box.right for box in boxes)
    middle = (start + end) / 2
    # Boxes are wider than their text, so they reach into a narrow gutter.
    slack = (end - start) / 40
    left = [box for box in boxes if box.left < middle - slack and box.right < middle + slack]
    right = [box for box in boxes if box.left > middle - slack and box.right > middle + slack]
    across = [box for box in boxes if box not in left and box not in right]

    def is_prose(side: list[_Box]) -> bool:
        full = sum(box.right - box.left > 0.35 * (end - start) for box in side)
        return full >= 4 and 2 * full > len(side)

    if not (is_prose(left) and is_prose(right)) or 4 * len(across) > len(boxes):
        return [boxes]
    top = min(box.top for box in right)
    return [[box for box in across if box.top < top], left, right, [box for box in across if box.top >= top]]


def _lines(boxes: Iterable[_Box]) -> Iterator[Line]:
    rows: list[list[_Box]] = []
    for box in sorted(boxes, key=lambda box: box.top + box.bottom):
        last = rows[-1][-1] if rows else None
        overlap = min(last.right, box.right) - max(last.left, box.left) if last else 0
        if last and (box.top + box.bottom) / 2 < last.bottom and overlap < box.bottom - box.top:
            rows[-1].append(box)
        else:
            rows.append([box])
    for row in rows:
        row.sort(key=lambda box: box.left)
        text = " ".join(box.text for box in row)
        yield Line(text, row[0].left, row[0].top, row[-1].right, row[0].bottom, is_row=len(row) > 2)


@cache
def _engine() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        import rapidocr

        models = Path(rapidocr.__file__).parent / "models"
        # Given no paths, RapidOCR downloads any model that it finds missing or changed.
        paths = {
            f"{stage}.model_path": str(max(models.glob(f"*_{stage.lower()}_*.onnx"))) for stage in _STAGES
        }
        return rapidocr.RapidOCR(params={"Global.log_level": "critical", **paths})
    except (ImportError, OSError, ValueError) as error:
        raise Unavailable(f"OCR could not start: {error}.", INSTALL_OCR, code="needs_ocr") from error

"""Jupyter notebooks: prose, code and printed output, without the images."""

import json
import re
from typing import Any

from quoth.lib.documents.document import Document
from quoth.lib.documents.limits import MAX_NESTING
from quoth.lib.documents.markdown import map_markdown
from quoth.lib.documents.refusals import damaged, too_deep
from quoth.lib.documents.writer import Writer

_EMBEDDED_DATA = re.compile(r"data:[\w.+-]{1,40}/[\w.+-]{1,40};base64,[A-Za-z0-9+/=]+")
# Such as "<Figure size 640x480 with 1 Axes>", which stands in for a richer output.
_PLACEHOLDER = re.compile(r"<(?:Figure [^\n]*|[^\n]*(?: object| at 0x[0-9a-fA-F]+))>")


def read_notebook(text: str) -> Document:
    try:
        notebook = json.loads(text, strict=False)
    except RecursionError as error:
        raise too_deep(MAX_NESTING) from error
    except json.JSONDecodeError as error:
        cause = (
            "it has a merge conflict" if "\n<<<<<<< " in text else f"line {error.lineno} is not valid JSON"
        )
        raise damaged(cause) from error
    if not isinstance(notebook, dict) or not notebook.keys() & {"cells", "worksheets"}:
        raise damaged("it has no cells")
    # Format 3 kept its cells in worksheets, and had other names for their fields.
    cells = [cell for sheet in notebook.get("worksheets", [notebook]) for cell in sheet.get("cells", [])]
    language = ((notebook.get("metadata") or {}).get("language_info") or {}).get("name") or ""

    writer = Writer("cell")
    for number, cell in enumerate(cells, 1):
        writer.begin(number)
        source = _joined(cell.get("source") or cell.get("input"))
        if cell.get("cell_type") == "code":
            writer.code(source, language)
            for output in cell.get("outputs") or []:
                _write_output(writer, output)
        elif cell.get("cell_type") == "heading":
            writer.heading(cell.get("level", 1), source)
        elif source := source.strip("\n").rstrip():
            writer.block(source.split("\n"))
            if cell.get("cell_type") == "markdown":
                map_markdown(source, writer.layout, first_line=writer.last_line - source.count("\n"))
    return writer.finish()


def _joined(value: str | list[str] | None) -> str:
    return _EMBEDDED_DATA.sub("data:…", "".join(value or "")).replace("\r\n", "\n")


def _write_output(writer: Writer, output: dict[str, Any]) -> None:
    data = output.get("data") or {}
    text = _joined(output.get("text") or data.get("text/markdown") or data.get("text/plain"))
    if "ename" in output:
        text = f"{output['ename']}: {output.get('evalue', '')}"
    is_placeholder = not text or _PLACEHOLDER.fullmatch(text)
    html = _joined(data.get("text/html"))
    # A data frame's plain form wraps its rows and cuts their cells short.
    if html and (is_placeholder or "<table" in html):
        from quoth.lib.documents.html import parse_html, write_html

        if (root := parse_html(html)) is not None:
            write_html(writer, root)
    elif not is_placeholder:
        # A progress bar redraws its line after each carriage return.
        lines = (line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
        writer.code("\n".join(lines), "output")

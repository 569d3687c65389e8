"""Sending files: a source's original, or a report as CSV."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote

from fastapi import Response

from quoth.service.browsing import Download

# The options of a route that serves a `csv_download`.
CSV: dict[str, Any] = {"response_class": Response, "responses": {200: {"content": {"text/csv": {}}}}}


def csv_download(use_case: Callable[..., bytes], name: str) -> Callable[..., Response]:
    """The use case, with its result as a file of this name."""

    @wraps(use_case)
    def download(**arguments: Any) -> Response:
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}
        return Response(use_case(**arguments), media_type="text/csv", headers=headers)

    download.__signature__ = inspect.signature(use_case).replace(return_annotation=Response)  # type: ignore[attr-defined]
    return download


def file_response(download: Download) -> Response:
    """Only a PDF opens in the browser. Anything else could run as a page of ours, so it is a download."""
    name, data = PurePosixPath(download.path).name, download.data
    is_pdf = name.lower().endswith(".pdf") and b"%PDF-" in data[:1024]
    headers = {
        "Content-Disposition": f"{'inline' if is_pdf else 'attachment'}; filename*=UTF-8''{quote(name, safe='')}"
    }
    if is_pdf:
        # The default policy would block the browser's own viewer.
        headers["Content-Security-Policy"] = "frame-ancestors 'self'"
    return Response(
        data, media_type="application/pdf" if is_pdf else "application/octet-stream", headers=headers
    )

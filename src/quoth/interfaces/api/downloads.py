"""Sending a source's original file."""

from pathlib import PurePosixPath
from urllib.parse import quote

from fastapi import Response

from quoth.service.browsing import Download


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

"""Structured logs, one JSON object a line. They hold ids, codes and counts: never text, names of files or keys."""

import json
import logging
import sys
from datetime import UTC, datetime

from quoth.base.errors import where_raised


def log_event(
    logger: logging.Logger, event: str, level: int = logging.INFO, /, **facts: str | float | None
) -> None:
    logger.log(level, event, extra={"facts": facts})


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        is_ours = record.name.partition(".")[0] == "quoth"
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            # A library's arguments can be anything, such as a URL with a token or a line of a document.
            "event": record.getMessage() if is_ours else str(record.msg).strip().partition("\n")[0],
            **getattr(record, "facts", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            entry["exception"] = where_raised(error)
        return json.dumps(entry)


def configure_logs(level: str = "info") -> None:
    """For a server or a worker. Libraries are heard from warnings up, whatever the level."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("quoth").setLevel(level.upper())

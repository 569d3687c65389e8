"""What to look for when a question holds a traceback or a log, most of whose words are beside the point."""

import re
from pathlib import PureWindowsPath

from quoth.base.sequences import distinct

MAX_FRAMES = 4
MAX_QUERY_CHARACTERS = 400

_ERROR = re.compile(
    r"^[^\n]{0,80}?(?:\b(?:\w{0,60}(?:Error|Exception)|error|ERROR|panic|fatal|FATAL)\b[:\]]?|^[\w.]+\.[A-Z]\w+:) +(\S.*)",
    re.MULTILINE,
)
_PYTHON_FRAME = re.compile(r'^ +File "([^"\n]+)", line \d+, in (\S+)(?:\r?\n {4,}(\S.*))?', re.MULTILINE)


def queries_for(question: str) -> list[str]:
    """Queries to try in turn: the error's message, the innermost frames, and what the person wrote."""
    first, _, rest = question.partition("\n")
    if not rest:
        return [question]
    messages = _ERROR.findall(question)[-1:]
    frames = [
        f"{PureWindowsPath(path).name} {function} {code}"
        for path, function, code in reversed(_PYTHON_FRAME.findall(question)[-MAX_FRAMES:])
    ]
    queries = [part.strip()[:MAX_QUERY_CHARACTERS] for part in (*messages, *frames)]
    queries.append(question)
    if len(first.split()) > 4:
        queries.append(first)
    return distinct(queries)

"""Reading a pasted stack trace or log, most of whose words are beside the point."""

import re
from dataclasses import dataclass

from quoth.base.sequences import distinct

MAX_FRAMES = 40
MAX_QUERY_CHARACTERS = 400

_ERROR = re.compile(
    r"^[^\n]{0,80}?(?:\b(?:\w{0,60}(?:Error|Exception)|error|ERROR|panic|fatal|FATAL)\b[:\]]?|^[\w.]+\.[A-Z]\w+:) +(\S.*)",
    re.MULTILINE,
)
_PYTHON = re.compile(r'File "([^"\n]{1,400})", line (\d{1,9}), in (\S+)(?:\r?\n {2,}(?!File ")(\S.*))?')
_JAVASCRIPT = re.compile(
    r"^[ \t]*at (?:(?:async |new )?(\S{1,200})(?: \[as \w+\])? \()?([^\s()]{1,400}?)(?:\?\S{0,80})?:(\d{1,9}):\d+\)?\s*?$",
    re.MULTILINE,
)
_JAVA = re.compile(
    r"^[ \t]*at (?:\S{0,80}/)?([\w.$]{1,300})\.([\w$<>]+)\((\w+\.\w+):(\d{1,9})\)", re.MULTILINE
)
_GO = re.compile(r"^(\S{1,300})\([^()\n]*\)\r?\n[ \t]+(\S{1,400}\.go):(\d{1,9})", re.MULTILINE)
_MISSING = re.compile(
    r"(?:cannot import name|has no attribute|NameError: name|No module named|export named|undefined:"
    r"|NoSuch(?:Method|Field)Error:(?: '\S+)?|(?:ClassNotFoundException|NoClassDefFoundError):) '?([\w./]{1,200})"
    r"|\b(\w{1,200}) is not (?:defined|a function|a constructor)"
)
_MODULE = re.compile(
    r"cannot import name '\w+' from '([\w.]{1,200})'|module '([\w.]{1,200})' has no attribute"
)


@dataclass(frozen=True, slots=True)
class Frame:
    path: str
    line: int
    function: str
    # Python prints the line itself.
    code: str = ""


def frames_in(text: str) -> list[Frame]:
    """The frames of a trace in Python, JavaScript, Java or Go, the innermost first."""
    frames = [Frame(path, int(line), name, code.strip()) for path, line, name, code in _PYTHON.findall(text)]
    frames.reverse()
    frames += [Frame(path, int(line), _last(name)) for name, path, line in _JAVASCRIPT.findall(text)]
    # Java prints the root cause last.
    for cause in reversed(text.split("Caused by:")):
        for owner, name, file, line in _JAVA.findall(cause):
            frames.append(Frame("/".join([*owner.split(".")[:-1], file]), int(line), name))
    frames += [Frame(path, int(line), _last(name)) for name, path, line in _GO.findall(text)]
    return distinct(frames)[:MAX_FRAMES]


def missing_name(text: str) -> str | None:
    """The name that an error says does not exist."""
    found = _MISSING.findall(text)
    return _last("".join(found[-1])) or None if found else None


def files_lacking_name(text: str) -> list[str]:
    """How the path may end of the Python module in which the error misses a name."""
    modules = ["".join(groups).replace(".", "/") for groups in _MODULE.findall(text)[-1:]]
    return [module + ending for module in modules for ending in ("/__init__.py", ".py")]


def error_message(text: str) -> str | None:
    found = _ERROR.findall(text)
    return found[-1].strip()[:MAX_QUERY_CHARACTERS] if found else None


def queries_for(question: str) -> list[str]:
    """Queries to try in turn: the error's message, and what the person wrote."""
    first, _, rest = question.partition("\n")
    if not rest:
        # On one line, only a colon tells a pasted message from a question about an error.
        message = error_message(question)
        return [message, question] if message and f": {message}" in question else [question]
    return distinct(
        filter(None, (error_message(question), question, first if len(first.split()) > 4 else None))
    )


def _last(name: str) -> str:
    return re.split("[./]", name.rstrip("."))[-1]

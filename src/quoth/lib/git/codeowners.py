"""Reading a CODEOWNERS file, by GitHub's rules or by GitLab's."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import re2

# In the order in which they are looked for. Each host skips the other's folder.
PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")

_HEADING = re.compile(r"(\^)?\[([^\]]+)\](?:\[[^\]]*\])?(\s.*)?")
_ENTRY = re.compile(r"((?:\\.|[^\s\\])+)(.*)")
_OWNER = re.compile(r"@@?[\w./-]*\w|[^@\s#]+@[\w.-]*\w")
_TOKEN = re.compile(r"(?<=/)(?:\*\*/)+|\*+|\\.|\[[!^]?[\w.-]+\]|.", re.DOTALL)
MAX_PATTERN_CHARACTERS = 1000


@dataclass(frozen=True, slots=True)
class Rule:
    line: int
    pattern: str
    # Empty if the line says that nobody owns what it matches.
    owners: list[str]
    section: str | None = None
    # The line of the section's heading, if the owners are its defaults.
    owners_line: int | None = None


def rules_for(lines: Sequence[str], place: str, path: str) -> list[Rule]:
    """The rule that decides in each section. `path` is from the repository's top; a folder's ends in a slash."""
    is_gitlab = place.startswith(".gitlab/") or (
        not place.startswith(".github/")
        and any(_HEADING.fullmatch(line.strip()) or line.startswith("!") for line in lines)
    )
    deciding: dict[str | None, Rule] = {}
    for rule in _rules(lines, is_gitlab):
        earlier = deciding.get(rule.section)
        # Nothing undoes an exclusion within its section.
        if not (earlier and earlier.pattern.startswith("!")) and _matches(rule.pattern, path, is_gitlab):
            deciding[rule.section] = rule
    return sorted(deciding.values(), key=lambda rule: rule.line)


def _rules(lines: Sequence[str], is_gitlab: bool) -> Iterator[Rule]:
    names: dict[str, str] = {}
    section, heading_line, defaults = None, None, list[str]()
    for number, line in enumerate(map(str.strip, lines), 1):
        if is_gitlab and (heading := _HEADING.fullmatch(line)):
            section = names.setdefault(heading[2].strip().lower(), heading[2].strip())
            heading_line, defaults = number, _owners(heading[3] or "")
        elif line.startswith("#") or not (entry := _ENTRY.match(line)):
            continue
        elif not is_gitlab:
            words = entry[2].partition("#")[0].split()
            # GitHub skips a line with any fault in it.
            if not line.startswith("!") and all(map(_OWNER.fullmatch, words)):
                yield Rule(number, entry[1], words)
        elif line.startswith("!"):
            yield Rule(number, entry[1], [], section)
        elif (owners := _owners(entry[2])) or not defaults:
            yield Rule(number, entry[1], owners, section)
        else:
            yield Rule(number, entry[1], defaults, section, heading_line)


def _owners(text: str) -> list[str]:
    return [word for word in re.split(r"[\s,#]+", text) if _OWNER.fullmatch(word)]


def _matches(pattern: str, path: str, is_gitlab: bool) -> bool:
    """For a folder: whether the pattern takes in any file that is put straight into it."""
    pattern = pattern.removeprefix("!")
    path = f"/{path}\0" if not path or path.endswith("/") else f"/{path}"
    # Most lines fail this, which costs far less than compiling them.
    if len(pattern) > MAX_PATTERN_CHARACTERS or re.split(r"[*?\[\\]", pattern)[0] not in path:
        return False
    # On GitHub, as in .gitignore, a slash in the middle ties a pattern to the top too.
    is_anchored = pattern.startswith("/") or (not is_gitlab and "/" in pattern.rstrip("/"))
    whole = ("/" if is_anchored else "/**/") + pattern.lstrip("/")
    if whole.endswith("/"):
        below = ".+"
    elif is_gitlab or pattern.endswith("/*"):
        below = ""
    else:
        # On GitHub, what names a folder names all that is in it.
        below = "(?:/.+)?"
    expression = "".join(_translated(token, is_gitlab) for token in _TOKEN.findall(whole)) + below
    options = re2.Options()
    options.log_errors, options.dot_nl = False, True
    try:
        return re2.fullmatch(expression, path, options) is not None
    except re2.error:
        # A range that runs backwards.
        return False


def _translated(token: str, is_gitlab: bool) -> str:
    if token.endswith("*/"):
        return "(?:.*/)?"
    if token.startswith("*"):
        return "[^/]*"
    if token == "?":
        return r"[^/\x00]"
    if is_gitlab and len(token) > 2:
        return token.replace("[!", "[^")
    return str(re2.escape(token.removeprefix("\\")))

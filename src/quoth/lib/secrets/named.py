"""Secrets of no known format, which give themselves away by their name or by their place in a URL."""

import re
from collections.abc import Iterator
from enum import Enum
from functools import cache
from itertools import pairwise
from typing import Any

from quoth.lib.index.roles import Role, role_of


class Style(Enum):
    """What kind of file a text is, which says how much a value must look like a secret."""

    # Any value will do.
    SETTINGS = "settings"
    # It must look like a password that someone chose. In code it must also be quoted.
    PROSE = "prose"
    CODE = "code"
    # Tests and translations are full of made-up passwords, so it must look random.
    SAMPLES = "samples"


# A longer value is judged by its start.
JUDGED_BYTES = 200

_SETTINGS_FILE = re.compile(
    r"""(^|[._-])env([._-]|$) | ^\.[\w-]+rc$ | ^(docker|container)file | ^\.?(credentials|secrets?|passwords?)(\.txt)?$
    | \.(json[c5]?|ya?ml|toml|ini|cfg|cnf|conf|config|properties|tfvars|tfstate|xml|plist|service|(ba|z)?sh)
      ([._-](bak|old|orig|backup|local|prod|production)|~)?$""",
    re.VERBOSE,
)
_CODE_FILE = re.compile(
    r"\.(pyi?|[cm]?[jt]sx?|go|rs|rb|php|java|kts?|scala|swift|cs|[ch](pp)?|cc|lua|pl|exs?|dart|vue|tf|gradle)$"
)
_TEMPLATE_FILE = re.compile(r"[._-](example|sample|template|dist)\b")
_TRANSLATIONS = re.compile(r"(^|/)(locales?|i18n|l10n|lang|translations)/|\.pot?$")

_NAMED = rb"""(?i)(?:(?P<password>pass(?:word|wd|phrase)|pwd|(?:\b|_)(?:pass|pw)|_auth)|secret|token|credentials?
    |(?:api|secret|access|private|auth|account|signing|encryption|master|license|app|client)[_.\x20-]?key)
    (?:[_.-]?(?:\d\d?|prod|production|live|staging|dev|base|value))?
    (?P<sign>\\?["'*\]]{0,2}[\x20\t]*(?::\x20?\w{3,6}\x20=|:=|=>|[=:]\*{0,2}|\xef\xbc\x9a)|>|"\x20value=|['"],
        |\r?\n[\x20\t]+value:|\x20(?:is:?|was|to|\|))[\x20\t]*
    (?:\\?"(?P<double>(?:[^"\\\n]|\\[^\n]){4,}?)\\?"|'(?P<single>[^'\n]{4,})'|`(?P<ticked>[^`\n]{4,})`
        |(?P<bare>[^\s"'`=][^\s"'`;&<,]*))"""
_IN_URL = rb"""://[^\s:/@"'`]{0,100}:(?P<bare>[^\s/"'`]{3,200})@[\w\[$%{]"""
_IN_HEADER = rb"""(?i)authorization["'\]]{0,2}\x20?[:=,]\x20?["']?(?:bearer|basic|token)\x20(?P<bare>[\w+/=.~-]{12,})"""

# A variable, a template's slot, a path, a call, or a stand-in that only shows where the value goes.
_NO_VALUE = re.compile(
    r"""[$\#%]\{ | \{\{ | \{% | ^\$\( | %\(\w+\)s | ^\{\w*\}$ | ^[<\[{].*[>\]}]$ | ^\(\w*\)$
    | ^\$([A-Z_][A-Z_\d]*|[a-z_.:]+|\d)$ | ^%\w+%?$
    | ^[A-Z]+(_[A-Z\d]+)+$ | ^[~.]{0,2}/[a-z._-]+(/|$) | :// | ^![A-Za-z]+$
    | ^ENC[(\[] | ^\\[()] | ^![A-Za-z]+\ | «
    | (?i: xxxx | \*\*\* | \.\.\. | … | example | change.?(me|it|this) | placeholder | redacted | dummy | ^<?your | [_-]here$
      | ^(my|the|some|a|test|db|new|old)?[_ -]?(pass(word|wd|phrase)?|pwd|secret|token|(api|secret)?[_ -]?key)$
      | ^(true|false|null|none|undefined|required|optional|string|read|write|inherit|include|omit|same-origin|test)$ )""",
    re.VERBOSE,
)
# Where an unquoted value ends, unless it has the rest of a line of settings to itself.
_END_OF_BARE = re.compile(rb"</|;|[&,]\w+[=:]|\\n|[^\x00-\x7f]")
_MEMBER = re.compile(r"[A-Za-z_]\w*(\.[A-Za-z_]+)+")
_CALL = re.compile(r"[A-Za-z_][\w.]*[(\[]")


def style_of(path: str) -> Style:
    """The style of a file. Text without a path, such as a commit's message, is prose."""
    name = path.rpartition("/")[2].lower()
    if role_of(path) == Role.TEST or _TRANSLATIONS.search(path):
        return Style.SAMPLES
    if _CODE_FILE.search(name):
        return Style.CODE
    return Style.SETTINGS if _SETTINGS_FILE.search(name) and not _TEMPLATE_FILE.search(name) else Style.PROSE


def find(data: bytes, style: Style) -> Iterator[tuple[int, int, str]]:
    """The start and end of each such secret in UTF-8 text, with the name of its rule."""
    for match in _compiled(_NAMED).finditer(data):
        is_password, sign = match.start(1) >= 0, match.group(2)
        group = next(number for number in (3, 4, 5, 6) if match.start(number) >= 0)
        start, is_bare = match.start(group), group == 6
        # The other signs also stand between a name and ordinary words, as in a script's "PASS: it works".
        is_set = style == Style.SETTINGS and not sign.endswith((b",", b"|", b" is", b" was", b" to"))
        is_set = is_set and (match.group(1), sign) != (b"PASS", b":")
        value = _bare_value(data, match.span(group), sign, is_set) if is_bare else match.group(group)
        judged = value[:JUDGED_BYTES].decode(errors="ignore")
        # In a list of a form's fields, one name follows another.
        if _NO_VALUE.search(judged) or (sign.endswith(b",") and "password" in judged):
            continue
        if is_set:
            is_secret = _is_password_setting(judged) if is_password else _is_key_setting(judged)
        elif is_bare and (_CALL.match(judged) or _MEMBER.fullmatch(judged)):
            is_secret = False
        elif is_password and (style == Style.PROSE or (style == Style.CODE and not is_bare)):
            is_secret = _is_chosen(judged)
        else:
            is_secret = _is_random(judged)
        if is_secret:
            yield start, start + len(value), "password" if is_password else "named-secret"
    for match in _compiled(_IN_URL).finditer(data):
        value = match.group(1).decode(errors="ignore")
        if not _NO_VALUE.search(value) and (_is_random(value) or (style != Style.SAMPLES and len(value) > 5)):
            yield match.start(1), match.end(1), "password-in-url"
    for match in _compiled(_IN_HEADER).finditer(data):
        if not _NO_VALUE.search(value := match.group(1).decode()) and _is_random(value):
            yield match.start(1), match.end(1), "authorization-header"


def _bare_value(data: bytes, span: tuple[int, int], sign: bytes, is_set: bool) -> bytes:
    """An unquoted value. The match stops where another name could follow, but a password may go on."""
    start, end = span
    rest = data[end : end + JUDGED_BYTES]
    value = data[start:end] + re.split(rb"""[\s"'`]""", rest, maxsplit=1)[0]
    after = rest[len(value) - (end - start) :]
    if not is_set or after.startswith((b'"', b"'", b"`")) or b"</" in value:
        return _END_OF_BARE.split(value, maxsplit=1)[0].rstrip(b",.:)]}|\\*")
    # After a plain `=`, as in a shell, a space ends it. In YAML or INI only the line or a comment does.
    return value if sign == b"=" else (value + re.split(rb"[\r\n]|\s[#;]", after, maxsplit=1)[0]).rstrip()


def _is_password_setting(value: str) -> bool:
    if " " not in value:
        return len(value) > 3 and any(map(str.isalnum, value))
    # A passphrase, unless it is a label or a message.
    is_words = value.islower() and value.count(" ") > 1
    return _is_chosen(value.split(" ")[0]) or (
        "password" not in value.lower() and (is_words or _has_digit(value))
    )


def _is_key_setting(value: str) -> bool:
    first = value.split(" ")[0]
    if first != value:
        return _is_random(first)
    is_version = re.fullmatch(r"[\^~<>=]*[\d.]+(-[\w.]+)?", value)
    return len(value) > 7 and not is_version and not _MEMBER.fullmatch(value)


def _has_digit(value: str) -> bool:
    return any(map(str.isdigit, value))


def _is_chosen(value: str) -> bool:
    """Whether it could be a password, and is neither a word nor a name in a program."""
    if len(value) < 7 or " " in value or not any(map(str.isalpha, value)) or _MEMBER.fullmatch(value):
        return False
    return re.search(r"\d|[!@#$%^&*].|[a-z]+-[a-z]+-[a-z]+", value) is not None or _is_random(value)


def _is_random(value: str) -> bool:
    """Whether it changes between digits, small letters and capitals more often than names do."""
    if len(value) < 16 or " " in value or len(set(value)) < 9:
        return False
    if re.fullmatch(r"[0-9a-f]{24,}", value):
        return True
    kinds = ["0" if each.isdigit() else "A" if each.isupper() else "a" for each in value if each.isalnum()]
    changes = sum(before != after and before + after != "Aa" for before, after in pairwise(kinds))
    return changes >= max(4, min(len(value) / 5, 8))


@cache
def _compiled(pattern: bytes) -> Any:
    """With RE2, whose time is linear whatever the text."""
    import re2

    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    return re2.compile(re.sub(rb"\n *", b"", pattern), options)

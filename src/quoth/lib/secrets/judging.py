"""Whether a value that stands where a secret could is one, by its look and by the kind of file."""

import re
from enum import Enum
from itertools import pairwise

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
# A package's description counts as code: its scripts and dependencies have names such as `reset-password`.
_CODE_FILE = re.compile(
    r"""\.(pyi?|[cm]?[jt]sx?|go|rs|rb|php|java|kts?|scala|swift|cs|[ch](pp)?|cc|lua|pl|exs?|dart|vue|tf|gradle)$
    | ^(package(-lock)?\.json|pyproject\.toml)$""",
    re.VERBOSE,
)
_TEMPLATE_FILE = re.compile(r"[._-](example|sample|template|dist)\b")
_TRANSLATIONS = re.compile(
    r"""(^|/)(locales?|i18n|l10n|lang|translations)/ | \.pot?$ | (^|/)messages(_\w+)?\.properties$
    | (^|/)(en|de|es|fr|ja|ko|nl|pl|pt|ru|zh)([_-][A-Za-z]{2,4})?\.(json|ya?ml)$ | /values-[\w-]+/strings\.xml$""",
    re.VERBOSE,
)
# A variable, a template's slot, a path, a call, or a stand-in that only shows where the value goes.
_NO_VALUE = re.compile(
    r"""[$\#%]\{ | \{\{ | \{% | ^\$\( | %\(\w+\)s | ^\{\w*\}$ | ^[<\[{].*[>\]}]$ | ^\(\w*\)$
    | ^\$([A-Z_][A-Z_\d]*|[A-Za-z_.:/]+|\d)$ | ^%\w+%?$ | ^\*[a-z_-]+$ | ^[a-z_]+\.[a-z_\d]+\(
    | ^[A-Z]+(_[A-Z\d]+)+(?<!_\d{4})$ | ^[~.]{0,2}/[a-z._-]+(/|$) | :// | ^![A-Za-z]+$
    | ^ENC[(\[] | ^\\[()] | ^![A-Za-z]+\ | «
    | (?i: xxxx | \*\*\* | \.\.\. | … | example | change.?(me|it|this) | placeholder | redacted | dummy | ^<?your | [_-]here$
      | ^[a-z]+[_-]your[_-] | ^replace[_-]?(me|with|this) | ^(base|sha|aes|utf|argon|pbkdf)-?\d+(id)?(-[a-z]+\d*)*$
      | ^(my|the|some|a|test|db|new|old|user)?[_ -]?(pass(word|wd|phrase)?|pwd|secret|token|(api|secret)?[_ -]?key)$
      | ^(true|false|null|none|undefined|required|optional|string|integer|boolean)$
      | ^(read|write|inherit|include|omit|same-origin|test)$ )""",
    re.VERBOSE,
)
_MEMBER = re.compile(r"[A-Za-z_]\w*(\.[A-Za-z_]+)+")
_CALL = re.compile(r"[A-Za-z_][\w.]*[(\[]")
_SYMBOLS = "!@#$%^&*"


def style_of(path: str) -> Style:
    """The style of a file. Text without a path, such as a commit's message, is prose."""
    name = path.rpartition("/")[2].lower()
    if role_of(path) == Role.TEST or _TRANSLATIONS.search(path):
        return Style.SAMPLES
    if _CODE_FILE.search(name):
        return Style.CODE
    return Style.SETTINGS if _SETTINGS_FILE.search(name) and not _TEMPLATE_FILE.search(name) else Style.PROSE


def real_value(value: bytes) -> str:
    """The text to judge a value by, or "" if it only stands in for one."""
    text = value[:JUDGED_BYTES].decode(errors="ignore")
    return "" if _NO_VALUE.search(text) else text


def is_expression(value: str) -> bool:
    return bool(_CALL.match(value) or _MEMBER.fullmatch(value))


def is_password_setting(value: str) -> bool:
    if " " not in value:
        return len(value) > 3 and any(map(str.isalnum, value))
    # A passphrase, unless it is a label or a message.
    is_words = value.islower() and value.count(" ") > 1
    return is_chosen(value.split(" ")[0]) or (
        "password" not in value.lower() and (is_words or has_digit(value))
    )


def is_key_setting(value: str) -> bool:
    first = value.split(" ")[0]
    if first != value:
        return is_random(first)
    is_version = re.fullmatch(r"[\^~<>=]*[\d.]+(-[\w.]+)?", value)
    return len(value) > 7 and not is_version and not _MEMBER.fullmatch(value)


def has_digit(value: str) -> bool:
    return any(map(str.isdigit, value))


def is_chosen(value: str) -> bool:
    """Whether it could be a password, and is neither a word nor a name in a program."""
    if len(value) < 7 or " " in value or not any(map(str.isalpha, value)) or _MEMBER.fullmatch(value):
        return False
    return re.search(r"\d|[!@#$%^&*].|[a-z]+-[a-z]+-[a-z]+", value) is not None or is_random(value)


def is_strong(value: str) -> bool:
    """Whether it is random, or mixes small letters, capitals and digits as password policies demand."""
    is_mixed = value not in (value.lower(), value.upper()) and has_digit(value)
    return (is_mixed and is_chosen(value) and not is_expression(value)) or is_random(value)


def is_random(value: str) -> bool:
    """Whether it changes between digits, small letters, capitals and symbols more often than names do."""
    if len(value) < 16 or " " in value or len(set(value)) < 9:
        return False
    if re.fullmatch(r"[0-9a-f]{24,}", value):
        return True
    # Symbols count in a key of Django's kind, but not in a pattern or a format.
    symbols = _SYMBOLS if len(value) >= 40 and not set(value) & set("\\[{|:/") else ""
    kinds = [
        "0" if each.isdigit() else "A" if each.isupper() else "a" if each.isalpha() else "!"
        for each in value
        if each.isalnum() or each in symbols
    ]
    changes = sum(before != after and before + after != "Aa" for before, after in pairwise(kinds))
    return changes >= max(4, min(len(value) / 5, 8))

"""Secrets that give themselves away by their place: in a URL, a header, a command, a call or a sentence."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from quoth.lib.secrets.judging import Style, is_chosen, is_password_setting, is_random, is_strong, real_value
from quoth.lib.secrets.named import KEY_NAME, PASSWORD_NAME
from quoth.lib.secrets.patterns import compiled


class Place(NamedTuple):
    rule: str
    # Its one group is the value.
    pattern: str
    # In tests, every value must also look random.
    is_secret: Callable[[str], bool]
    styles: tuple[Style, ...] = tuple(Style)


_IN_A_SENTENCE = r"""[\x20*]+(?:[`"']|“|‘)?([^\s"'`<\x80-\xff]{6,}[^\s"'`<.,;:)*\x80-\xff])"""
_PLACES = (
    Place("password-in-url", r"""://[^\s:/@"'`]{0,100}:([^\s/"'`]{3,200})@[\w\[$%{]""", is_password_setting),
    # Base64 has slashes, which people forget to escape. A port has no letter.
    Place("password-in-url", r"://[\w.-]{1,100}:([\d+=]*[A-Za-z][\w+=]{0,100}/[\w+/=]{1,100})@\w", is_strong),
    # As in a Sentry address, or a Git remote with a token.
    Place("key-in-url", r"://([\w-]{24,200})@\w", is_random),
    Place(
        "password-hash",
        r"(?m)^(?:>\x20)?[\w.-]{1,64}:(\$(?:apr1|2[aby]|[156y])\$[^\s:]{20,}|\{SHA\}[\w+/=]{27,})",
        is_random,
    ),
    Place("password-in-url", r"""jdbc:oracle:\w+:\w+/([^\s"'`@]{4,200})@""", is_password_setting),
    Place(
        "connection-string",
        r"""(?i)(?:server|source|host|id|user|name|database|catalog)=[^;\n]{1,100};\x20?(?:password|pwd)=([^\s;"'`<]+)""",
        is_password_setting,
    ),
    Place(
        "authorization-header",
        r"""(?i)authorization["'\]]{0,2}\x20?[:=,]\x20?["']?(?:bearer|basic|token)\x20([\w+/=.~-]{12,})""",
        is_random,
    ),
    Place(
        "password-in-command",
        r"""(?:(?:--password|requirepass|masterauth|ENV\x20\w*PASSWORD|sshpass\x20-p|login(?:\x20\S+){0,4}?\x20-p)\x20+
            |\b(?:mysql|mariadb)\w{0,5}(?:\x20\S+){0,6}?\x20-p)["']?([^\s"'`]{4,})""",
        is_chosen,
    ),
    Place(
        "password-in-sql",
        r"""(?:\x20PASSWORD|(?i:identified\x20by|with\x20password))\x20'([^'\n]+)'""",
        is_chosen,
    ),
    # A setter's argument, and the default for a variable of the environment.
    Place(
        "password",
        r"""(?i)(?:(?:set|with|\.)password\(|password["'\])]{0,2}\x20(?:\|\||\?\?|or)\x20)["']([^\s"']+)["']""",
        is_chosen,
        (Style.CODE, Style.SAMPLES),
    ),
    Place(
        "named-secret",
        r"""(?i)secret(?:_?key)?["']?\x20?[:=]\x20?["']([^\s"']+)["']""",
        is_strong,
        (Style.CODE,),
    ),
    # Words may follow the name, as in "the password for the wifi is" or `API_KEY_PARTNER`.
    Place(
        "password",
        rf"""(?i)password\x20\(?(?:for|of|to|on)\x20[\w\x20.-]{{1,40}}?\)?(?::|\x20is:?){_IN_A_SENTENCE}""",
        is_chosen,
        (Style.PROSE,),
    ),
    Place("password", rf"(?i)password:?{_IN_A_SENTENCE}", is_strong, (Style.PROSE,)),
    # A line that holds nothing else, as on a page of logins.
    Place(
        "password",
        r"(?im)^[\x20*>-]*(?:[\w-]+\x20){0,2}password:[\x20*]+(\d{6,}|[a-z]{5,}[!\#$%])\x20*\r?$",
        bool,
        (Style.PROSE,),
    ),
    Place(
        "named-secret",
        rf"""(?i)(?:{PASSWORD_NAME}|{KEY_NAME})(?:_[a-z\d]*[a-z]{{3}}\d*)+["']?[\x20\t]*[=:][\x20\t]*["']?([^\s"'`]{{4,}})""",
        is_strong,
        (Style.SETTINGS,),
    ),
    # Names that other things have too.
    Place(
        "named-secret",
        r"""(?:_KEY|(?:ion|jwt|hmac)_?[Kk]ey|(?i:salt)|"auth"|"key")["']?[\x20\t]*[=:][\x20\t]*["']?([\w+/=-]{20,})""",
        is_random,
        (Style.SETTINGS,),
    ),
    # Kingfisher takes one for a name in a program if no digit is among its first 24 characters.
    Place("vault-service-token", r"\b(hvs\.[\w-]{24,})", is_random),
)


def find(data: bytes, style: Style) -> Iterator[tuple[int, int, str]]:
    """The start and end of each such secret in UTF-8 text, with the name of its rule."""
    for place in _PLACES:
        for match in compiled(place.pattern).finditer(data) if style in place.styles else ():
            value = real_value(match.group(1))
            # A manual's `postgres://postgres:postgres@db` hides nothing.
            is_users_name = style != Style.SETTINGS and match.group().startswith(f"://{value}:".encode())
            if place.is_secret(value) and not is_users_name and (style != Style.SAMPLES or is_random(value)):
                yield match.start(1), match.end(1), place.rule

"""An entry of the audit log as a sentence. Names are looked up on reading, so the log itself holds none."""

import json
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from string import Formatter
from typing import Any, Literal, get_args

from quoth.platform.store.tables.tenancy import AuditEvent

Language = Literal["en", "zh-Hans"]
Topic = Literal["access", "people", "sign_in", "sources", "spending", "models", "administration"]
# Enough of an id to tell which entries are about one thing that has no name.
ID_CHARACTERS = 6
_FOR_ANY_ACTION = "{actor}: {action} ({rest})."


@dataclass(frozen=True, slots=True)
class _Wording:
    action: str
    topic: str
    # The values that an entry's detail must have, as JSON writes them, but without quotes.
    when: Mapping[str, str]
    texts: list[str]

    def fits(self, detail: Mapping[str, Any]) -> bool:
        named = _fields(self.texts[0]) - {"actor", "rest"}
        return named <= detail.keys() and all(_plain(detail.get(k)) == v for k, v in self.when.items())


def actions_about(topic: Topic) -> set[str]:
    return {each.action for each in _wordings() if each.topic == topic}


def ids_in(entry: AuditEvent) -> set[str]:
    """All that may be an id with a name."""
    values = (entry.actor_id, entry.operator_id, entry.organisation_id, *entry.detail.values())
    return {value for value in values if isinstance(value, str)}


def actor_of(entry: AuditEvent, names: Mapping[str, str], language: Language) -> str:
    if who := entry.actor_id or entry.detail.get("deleted_actor"):
        return _named(who, names, language)
    if entry.action == "readers_mirrored":
        return str(entry.detail["host"])
    if entry.detail.get("scim"):
        return _word("scim", language)
    if entry.operator_id is None:
        return _word("command_line", language)
    return names.get(entry.operator_id) or _word("an_operator", language)


def sentence_of(entry: AuditEvent, names: Mapping[str, str], language: Language) -> str:
    """`names` has those of the entry's ids that this reader may know."""
    detail = {key: value for key, value in entry.detail.items() if key not in ("deleted_actor", "scim")}
    fitting = (each for each in _wordings() if each.action == entry.action and each.fits(detail))
    text = next((each.texts[get_args(Language).index(language)] for each in fitting), _FOR_ANY_ACTION)
    values = {key: _named(value, names, language) for key, value in detail.items()}
    if role := detail.get("role"):
        values["role"] = _word(role, language)
    rest = (f"{key.replace('_', ' ')}: {value}" for key, value in values.items() if key not in _fields(text))
    values |= {"rest": ", ".join(rest), "action": entry.action, "actor": actor_of(entry, names, language)}
    return text.format_map(values)


def _named(value: Any, names: Mapping[str, str], language: Language) -> str:
    text = _plain(value)
    prefix, _, digits = text.partition("_")
    if text in names:
        return names[text]
    if digits and prefix in _table()["words"]:
        return f"{_word(prefix, language)} (#{digits[:ID_CHARACTERS]})"
    return text


def _plain(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _word(key: str, language: Language) -> str:
    texts = _table()["words"].get(key)
    return texts[get_args(Language).index(language)] if texts else key


@cache
def _fields(text: str) -> frozenset[str]:
    return frozenset(name for _, name, _, _ in Formatter().parse(text) if name)


@cache
def _table() -> dict[str, dict[str, list[str]]]:
    return tomllib.loads(files(__package__).joinpath("audit_sentences.toml").read_text("utf-8"))


@cache
def _wordings() -> list[_Wording]:
    wordings = []
    for topic in get_args(Topic):
        for key, texts in _table()[topic].items():
            action, *conditions = key.split()
            wordings.append(_Wording(action, topic, dict(each.split("=") for each in conditions), texts))
    return wordings

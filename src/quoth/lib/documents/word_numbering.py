"""Word's styles and automatic numbers. "Clause 4.2" is in no paragraph's text: it has to be counted."""

import re
from dataclasses import dataclass

from quoth.lib.documents.archive import Element, attribute, integer, local_name
from quoth.lib.documents.office import Part

_HEADING_STYLE = re.compile(r"heading ?([1-9])", re.IGNORECASE)
_LOOKS = ("strike", "dstrike", "vertAlign")
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
_CHINESE_DIGITS = "零一二三四五六七八九"
_CHINESE_FORMATS = ("chineseCounting", "japaneseCounting", "taiwaneseCounting")


def setting(element: Element | None, path: str) -> str | None:
    """The value of the element at a path such as "numPr/ilvl"."""
    return None if element is None else attribute(element.find("{*}" + path.replace("/", "/{*}")), "val")


def settings_in(properties: Element | None) -> dict[str, str]:
    """The value of each child, by its name. A switch that is only named has ""."""
    return {
        local_name(child): attribute(child, "val") or ""
        for child in (() if properties is None else properties)
    }


@dataclass(frozen=True, slots=True)
class Format:
    """A paragraph's own settings, over those of its style."""

    style: str = ""
    heading_level: int = 0
    list_id: str | None = None
    list_level: int | None = None

    def under(self, properties: Element | None) -> "Format":
        if properties is None or properties.find("{*}numPr") is properties.find("{*}outlineLvl") is None:
            return self
        outline, level = setting(properties, "outlineLvl"), setting(properties, "numPr/ilvl")
        return Format(
            self.style,
            # Outline level 9 is body text.
            (integer(outline, 9) + 1) % 10 if outline else self.heading_level,
            setting(properties, "numPr/numId") or self.list_id,
            integer(level, 0) if level else self.list_level,
        )


class Styles:
    def __init__(self, main: Part) -> None:
        self._elements = {
            attribute(style, "styleId") or "": style for style in main.elements("styles", "style")
        }
        self._formats: dict[str, Format] = {}
        self._run_settings: dict[str | None, dict[str, str]] = {None: {}}

    def run_settings(self, identifier: str | None) -> dict[str, str]:
        """Whether a style strikes out or raises its text, by itself or through those that it is based on."""
        if identifier not in self._run_settings:
            self._run_settings[identifier] = {}
            if (style := self._elements.get(identifier or "")) is not None:
                own = {
                    name: value for name, value in settings_in(style.find("{*}rPr")).items() if name in _LOOKS
                }
                self._run_settings[identifier] = self.run_settings(setting(style, "basedOn")) | own
        return self._run_settings[identifier]

    def of(self, properties: Element | None) -> Format:
        return self._style(setting(properties, "pStyle") or "").under(properties)

    def _style(self, identifier: str) -> Format:
        if identifier not in self._formats:
            # Styles may be based on each other in a circle.
            self._formats[identifier] = Format()
            style = self._elements.get(identifier)
            parent = setting(style, "basedOn")
            base = self._style(parent) if parent else Format()
            # Identifiers are translated ("berschrift1"); the names of built-in styles are not.
            name = setting(style, "name") or identifier
            named = _HEADING_STYLE.fullmatch(name)
            level = int(named[1]) if named else 1 if name.lower() == "title" else base.heading_level
            own = Format(identifier, level, base.list_id, base.list_level)
            self._formats[identifier] = own.under(None if style is None else style.find("{*}pPr"))
        return self._formats[identifier]


@dataclass(frozen=True, slots=True)
class _Level:
    start: int
    kind: str
    pattern: str
    style: str | None
    all_decimal: bool
    restarts: bool


def _levels(element: Element | None) -> dict[int, _Level]:
    return {
        integer(attribute(level, "ilvl"), 0): _Level(
            integer(setting(level, "start"), 0),
            setting(level, "numFmt") or "decimal",
            setting(level, "lvlText") or "",
            setting(level, "pStyle"),
            level.find("{*}isLgl") is not None,
            setting(level, "lvlRestart") != "0",
        )
        for level in (() if element is None else element.iter("{*}lvl"))
    }


class Numbering:
    def __init__(self, main: Part) -> None:
        part = main.first("numbering")
        root = part.xml() if part else None
        abstracts = (
            {} if root is None else {attribute(a, "abstractNumId"): a for a in root.iter("{*}abstractNum")}
        )
        by_style = {setting(abstract, "styleLink"): key for key, abstract in abstracts.items()}
        self._definitions: dict[str | None, tuple[str | None, dict[int, _Level]]] = {}
        self._restarts: dict[tuple[str | None, int], int] = {}
        # Lists that share a definition go on counting from one another.
        self._counts: dict[str | None, dict[int, int]] = {}
        for instance in () if root is None else root.iter("{*}num"):
            identifier, key = attribute(instance, "numId"), setting(instance, "abstractNumId")
            if link := setting(abstracts.get(key), "numStyleLink"):
                key = by_style.get(link)
            self._definitions[identifier] = (key, _levels(abstracts.get(key)) | _levels(instance))
            for override in instance.iter("{*}lvlOverride"):
                if start := setting(override, "startOverride"):
                    self._restarts[identifier, integer(attribute(override, "ilvl"), 0)] = integer(start, 1)

    def next_label(self, paragraph: Format) -> tuple[str, int]:
        """The number or bullet that Word shows before this paragraph, if any, and its depth."""
        key, levels = self._definitions.get(paragraph.list_id, (None, {}))
        depth = paragraph.list_level
        if depth is None:
            depth = next((depth for depth, level in levels.items() if level.style == paragraph.style), 0)
        if (level := levels.get(depth)) is None:
            return "", 0
        counts = self._counts.setdefault(key, {})
        following = counts[depth] + 1 if depth in counts else level.start
        counts[depth] = self._restarts.pop((paragraph.list_id, depth), following)
        for other, definition in levels.items():
            if other < depth:
                counts.setdefault(other, definition.start)
            elif other > depth and definition.restarts:
                counts.pop(other, None)
        if level.kind == "bullet":
            return "-", depth

        def shown(slot: re.Match[str]) -> str:
            source = levels.get(int(slot[1]) - 1, level)
            number = counts.get(int(slot[1]) - 1, source.start)
            return spelled(number, "decimal" if level.all_decimal else source.kind)

        return re.sub(r"%(\d)", shown, level.pattern), depth


def spelled(number: int, kind: str) -> str:
    """The number in one of Word's formats, such as "lowerRoman"."""
    if kind == "none":
        return ""
    if kind == "decimalZero":
        return f"{number:02}"
    if not 0 < number < 4000:
        return str(number)
    text = ""
    if kind.endswith("Letter"):
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif kind.endswith("Roman"):
        for letters, value in _ROMAN.items():
            count, number = divmod(number, value)
            text += letters * count
    elif kind.startswith(_CHINESE_FORMATS) and number < 100:
        tens, ones = divmod(number, 10)
        text = _CHINESE_DIGITS[tens] * (tens > 1) + "十" * (tens > 0) + _CHINESE_DIGITS[ones] * (ones > 0)
    return text.upper() if kind.startswith("upper") else text or str(number)

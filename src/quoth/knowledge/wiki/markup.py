"""Writing Markdown and Mermaid in which text from sources and models stays text."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from quoth.base.code_blocks import fenced

# One class first, which the engine scans for quickly. An underscore inside a word is harmless.
_SPECIAL = re.compile(r"[\\`*\[\]<>|#&~$_](?:(?<![^\W_]_)|(?![^\W_]))")
_STARTS_A_BLOCK = re.compile(r"^(\d{0,9})((?<=\d)[.)](?= |$)|^[-+=])")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CODE_SPAN = re.compile(r"(?::[\w:]{1,20}:)?``?([^`]{1,200})``?_{0,2}")
_TARGETED = re.compile(r"(.+?) <[^<>]+>")
_INLINE_LINK = re.compile(r"!?\[([^\[\]]{0,300})\](?:\([^()]{0,500}\)|\[[^\[\]]{0,100}\])")
_EMPHASIS = re.compile(r"(?<!\w)(\*\*|\*)(?=\w)([^*]{1,200})\1(?!\w)")
_SENTENCE_END = re.compile(r"[.!?。！？](?:(?<=[。！？])|(?<!\be\.g.)(?<!\bi\.e.)(?<!\b[A-Z].)(?= [^a-z]|$))")
# The links that this package writes. A bracket from a source is always escaped, or inside code.
REFERENCE = re.compile(
    r"(?=[`\\\[])(?:(?P<code>(?<![\\`])(?P<ticks>`+)(?!`)[^\n]{1,2000}?(?<!`)(?P=ticks)(?!`))|\\[^\w\s]|\\_|"
    r"\[(?P<label>(?:\\.|[^\[\]\\\n]){0,2000})\]\((?P<scheme>wiki|cite):(?P<target>\w{1,80})\))"
)


def one_line(text: str, limit: int = 2000) -> str:
    text = text[: limit * 4]
    if not text.isprintable():
        text = _CONTROL.sub(" ", text)
    text = " ".join(text.split()) if "  " in text or not text.isascii() else text.strip()
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def plain(text: str) -> str:
    return inline(escaped(one_line(text)))


def code(text: str) -> str:
    # In a table even code ends at a bare pipe, so one is shown by a letter that looks like it.
    text = one_line(text, 300).replace("`", "'").replace("|", "\u2223")
    return f"`{text}`" if text else ""


def prose(text: str) -> str:
    """Text that may hold Markdown or reStructuredText. Only its code spans keep their form."""
    text = bare(one_line(text))
    parts = _CODE_SPAN.split(text) if "`" in text else [text]
    written = (code(_named(part)) if number % 2 else escaped(part) for number, part in enumerate(parts))
    return inline("".join(written).strip())


def bare(text: str) -> str:
    if "[" in text:
        # Twice, for an image inside a link.
        text = _INLINE_LINK.sub(r"\1", _INLINE_LINK.sub(r"\1", text))
    return _EMPHASIS.sub(r"\2", text) if "*" in text else text


def title_of(text: str, limit: int = 120) -> str:
    """A heading without its markup."""
    return one_line(_CODE_SPAN.sub(lambda span: _named(span[1]), bare(one_line(text))), limit)


def first_sentence(text: str, limit: int = 200) -> str:
    end = _SENTENCE_END.search(text, 12)
    return one_line(text[: end.end()] if end else text, limit)


def link(label: str, page_id: str) -> str:
    """`label` is already Markdown."""
    return f"[{label}](wiki:{page_id})"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def flowchart(edges: Sequence[tuple[str, str]], labels: Mapping[tuple[str, str], str] | None = None) -> str:
    names = {name: f"n{n}" for n, name in enumerate(dict.fromkeys(end for edge in edges for end in edge))}
    nodes = [f'  {node}["{_label(name)}"]' for name, node in names.items()]
    said = {edge: f'|"{_label(label)}"|' for edge, label in (labels or {}).items() if label.strip()}
    arrows = [f"  {names[start]} -->{said.get((start, end), '')} {names[end]}" for start, end in edges]
    return fenced("\n".join(["flowchart TD", *nodes, *arrows]), "mermaid")


def linked_pages(text: str) -> list[str]:
    return list(dict.fromkeys(m["target"] for m in REFERENCE.finditer(text) if m["scheme"] == "wiki"))


def markers_in(markdown: str) -> set[str]:
    """The numbers of the citations that this part of a page holds."""
    return {found["target"] for found in REFERENCE.finditer(markdown) if found["scheme"] == "cite"}


def relinked(text: str, address: Callable[[str, str], str | None]) -> str:
    """Give each link the address for its scheme and target. One that has none becomes its label."""

    def replace(found: re.Match[str]) -> str:
        if found["scheme"] is None:
            return found[0]
        label = f"\\[{found['label']}\\]" if found["scheme"] == "cite" else found["label"]
        where = address(found["scheme"], found["target"])
        return label if where is None else f"[{label}]({where})"

    return REFERENCE.sub(replace, text)


def readable(text: str) -> str:
    """Without links, citations or escapes."""

    def replace(found: re.Match[str]) -> str:
        if found["scheme"] is None:
            return found["code"] or found[0][1:]
        return readable(found["label"]) if found["scheme"] == "wiki" else ""

    return REFERENCE.sub(replace, text)


def slug(text: str, limit: int = 50) -> str:
    """Safe in a file name on any system, once something is added to it."""
    return "-".join(re.findall(r"[^\W_]+", text.lower()))[-limit:].strip("-") or "page"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def escaped(text: str) -> str:
    # A closing "!" would turn the link that follows into an image.
    text = _SPECIAL.sub(lambda found: f"\\{found[0]}", text)
    return f"{text[:-1]}\\!" if text.endswith("!") else text


def inline(text: str) -> str:
    start = _STARTS_A_BLOCK.match(text)
    return f"{start[1]}\\{text[start.end(1) :]}" if start else text


def _named(span: str) -> str:
    targeted = _TARGETED.fullmatch(span)
    return targeted[1] if targeted else span.removeprefix("~").removeprefix(".") or span


def _label(name: str) -> str:
    return re.sub(r"[^\w ./-]|__", lambda found: "".join(f"#{ord(c)};" for c in found[0]), one_line(name, 60))

"""Reading a model's Mermaid flowchart. Only its boxes and arrows are taken, and Quoth draws it again."""

import re
from dataclasses import dataclass
from itertools import pairwise

MAX_ARROWS = 30
_MAX_LINE = 600

_ARROW = re.compile(r"\s*(?:--\s([^|>]+?)\s--+>|(?:--+|-\.+-|==+)>(?:\s*\|([^|]*)\|)?)\s*")
_BOX = re.compile(r"""([\w.:$#]+)\s*(?:[\[({]+"?(.*?)"?[\])}]+)?;?""")


@dataclass(frozen=True, slots=True)
class Flowchart:
    # From one box's name to another's, each with its label.
    arrows: dict[tuple[str, str], str]

    @property
    def boxes(self) -> list[str]:
        return list(dict.fromkeys(end for arrow in self.arrows for end in arrow))


def flowchart_in(mermaid: str) -> Flowchart:
    """Takes `A.run --> B`, and also `a["A.run"] -->|label| b[B]`. Any other kind of diagram has no arrows."""
    kind, *lines = mermaid.strip().split("\n")
    names: dict[str, str] = {}
    arrows: dict[tuple[str, str], str] = {}
    for line in lines[: 4 * MAX_ARROWS] if kind.startswith(("flowchart", "graph")) else ():
        parts = _ARROW.split(line.strip()[:_MAX_LINE])
        boxes = [box for part in parts[::3] if (box := _BOX.fullmatch(part))]
        if len(boxes) == len(parts[::3]):
            names |= {box[1]: box[2] for box in boxes if box[2]}
            labels = [one or other or "" for one, other in zip(parts[1::3], parts[2::3], strict=True)]
            arrows |= {(a[1], b[1]): label for (a, b), label in zip(pairwise(boxes), labels, strict=True)}

    def name(box: str) -> str:
        return _unescaped(names.get(box, box)).strip("`").removesuffix("()").removesuffix("(")

    kept = list(arrows.items())[:MAX_ARROWS]
    return Flowchart({(name(start), name(end)): _unescaped(label) for (start, end), label in kept})


def _unescaped(label: str) -> str:
    """A rewrite hands back the diagram as Quoth drew it, with codes for its ASCII signs."""
    return re.sub(r"#(\d{2,3});", lambda found: chr(int(found[1])), label).strip('" ')

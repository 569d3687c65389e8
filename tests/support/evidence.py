from itertools import count

from quoth.answers.answering.citing import Citer
from quoth.answers.answering.narrowing import Nearness
from quoth.answers.answering.research import Draft
from quoth.answers.answering.verification import verify
from quoth.base.evidence import Evidence, Revision
from quoth.lib.documents import Document


def evidence(text, path="src/cart.py"):
    lines = text.count("\n") + 1
    return Evidence("source", "src_1", "shop", Revision("0" * 40, "commit"), path, "v", "b", 1, lines, text)


def verified(claims, issued, embedder=None):
    numbers = count(1)
    return verify(
        Draft(claims),
        Citer(issued, lambda cited: Document(cited.text), Nearness(embedder)),
        lambda: f"cit_{next(numbers)}",
    )

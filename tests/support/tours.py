"""A scripted writer of tours, for the `repo` fixture with CHECKOUT added."""

import json
import re

from tests.support.model_server import completion

CHECKOUT = """from cart import add_item


def check_out(cart, card):
    card.charge(total(cart))
    cart.clear()


def total(cart):
    return sum(item.price for item in cart) * 1.2
"""
CHAPTERS = {
    "What this is": "It is a small shop {README.md:3}.\n\n## Tax\n\nPrices carry a fifth in tax {src/checkout.py:10}.",
    "Paying": (
        "## The flow\n\n1. Checking out charges the card {src/checkout.py:5}.\n"
        "2. The cart is emptied {src/checkout.py:6}.\n\n## Totals\n\nIt adds a fifth {src/checkout.py:10}."
    ),
}


def planned(titles, reads=()):
    chapters = [{"title": title, "brief": "Explain it.", "read": list(reads)} for title in titles]
    return completion(content=json.dumps({"chapters": chapters}))


class TourModel:
    """In its texts, {path:line} becomes a marker for the first evidence of that file in the request."""

    def __init__(self, chapters=CHAPTERS):
        self.chapters = dict(chapters)
        self.reads = ["README.md", "src/checkout.py", "missing.py", "src/cart.py:missing"]
        self.rewritten = ""

    def __call__(self, request):
        system, asked = (message["content"] for message in request.body["messages"][:2])
        if "You plan" in system:
            return planned(self.chapters, self.reads)
        title = re.search(r'Question: {"chapter": "(.*?)"', asked)

        def marker(place):
            path = re.escape(place[1])
            shown = re.search(
                rf'"evidence":"(E\d+)"[^{{]*"path":"{path}"|"path":"{path}"[^}}]*?"(E\d+)"', asked
            )
            return f"[{shown[1] or shown[2]}:{place[2]}]"

        text = self.chapters[title[1]] if title else self.rewritten
        return completion(content=re.sub(r"{([\w./]+):(\d+)}", marker, text))

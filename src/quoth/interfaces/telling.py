"""Giving an answer claim by claim to an output that cannot take text back."""

WITHDRAWN = "The text above was withdrawn. It is not part of the answer."
INCOMPLETE = "The text above is incomplete: the answer was not finished, and is not kept."


class Told:
    """The text that has gone out since the last withdrawal."""

    def __init__(self) -> None:
        self.text = ""

    def advance_to(self, text: str) -> tuple[bool, str]:
        """Whether what went out must be called withdrawn, and what to send after saying so."""
        told, self.text = self.text, text
        return (False, text[len(told) :]) if text.startswith(told) else (True, text)

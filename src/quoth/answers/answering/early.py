"""Showing an answer's claims while the model is still writing the rest.

Claims are shown in parts that are safe alone and when joined. Each starts at the margin, after a blank line or as the
next item of a list, and leaves no code block open, so nothing before or after it changes how it is parsed. From the
first claim that is not so, or that would get a warning, the rest waits for the whole answer.
"""

import time
from collections.abc import Callable, Sequence
from typing import Protocol

from quoth.answers.answering.citing import Citer
from quoth.answers.answering.markdown import is_next_item, open_fence
from quoth.answers.answering.markers import find_markers, join_claims
from quoth.answers.answering.parse_limit import limited_parsing
from quoth.answers.answering.research import Draft
from quoth.answers.answering.verification import Beginning, Verified, verify, verify_part

# Beyond either, the rest of an answer comes when it is whole.
MAX_PARTS = 100
MAX_PROCESSOR_SECONDS = 5.0

_INTRODUCES = (":", "：")
# Code, a quote or an indented block belongs with the claim before it.
_ATTACHED = ("```", "~~~", ">", " ", "\t", "\n")


class Audience(Protocol):
    def show(self, parts: Sequence[Verified]) -> None:
        """Add these to what is shown. Each has only the citations that no earlier part has."""

    def withdraw(self) -> None:
        """Take back all that is shown."""


class EarlyClaims:
    """One attempt's claims, from its model's first reply to its whole answer."""

    def __init__(self, new_citer: Callable[[], Citer], new_id: Callable[[], str], audience: Audience) -> None:
        self._new_citer = new_citer
        self._new_id = new_id
        self._audience = audience
        self._begin()

    def _begin(self) -> None:
        self._citer = self._new_citer()
        self._beginning = Beginning()
        self._held: list[str] = []
        self._unshown: list[Verified] = []
        # The last claim, and what stands between it and the next.
        self._last = self._space = ""
        self._awaits_next = False
        self._is_stopped = False
        self._gives_up_at = time.thread_time() + MAX_PROCESSOR_SECONDS

    def start_over(self) -> None:
        """The reply so far will not be the answer."""
        if len(self._beginning.parts) > len(self._unshown):
            self._audience.withdraw()
        self._begin()

    def stop(self) -> None:
        """Take no more claims of this reply."""
        self._is_stopped = True

    @property
    def is_taking_claims(self) -> bool:
        is_within_limits = len(self._beginning.parts) < MAX_PARTS and time.thread_time() < self._gives_up_at
        return is_within_limits and not self._is_stopped

    @limited_parsing()
    def add(self, claim: str, space_after: str = "\n\n") -> None:
        """Take a finished claim. One that cites nothing, or introduces what follows, waits for one that cites."""
        if not self.is_taking_claims or not (block := join_claims([claim])):
            return
        self.next_starts_with(f"{block}\n")
        if not self._stands_apart(block):
            self.stop()
            return
        self._held.append(self._space + block)
        self._last, self._space, self._awaits_next = block, space_after, False
        markers = find_markers(block)
        if not markers or block.endswith(_INTRODUCES):
            return
        # Which lines such a marker cites depends on the claim's words, and on any code that follows them.
        self._awaits_next = any(map(self._citer.may_narrow, markers[-1].references))
        if not self._awaits_next:
            self.release()

    def _stands_apart(self, block: str) -> bool:
        if (self._space and block[0] in " \t\n") or open_fence(block):
            return False
        return self._space.count("\n") != 1 or is_next_item(self._last + self._space, block)

    def next_starts_with(self, start: str) -> None:
        """Release what waits to learn whether the next claim belongs with it."""
        if self._awaits_next and not any(each.startswith(start[: len(each)]) for each in _ATTACHED):
            self.release()

    def release(self) -> None:
        """Verify the claims that wait, as one part."""
        held, self._held, self._awaits_next = "".join(self._held), [], False
        if not (held and self.is_taking_claims):
            return
        if part := verify_part(held, self._citer, self._new_id, self._beginning):
            self._unshown.append(part)
        else:
            self.stop()

    def show(self) -> None:
        """Show the parts that have been verified since the last call."""
        parts, self._unshown = self._unshown, []
        if parts:
            self._audience.show(parts)

    def whole(self, draft: Draft) -> Verified:
        """The verified answer. If it begins with what was shown, that keeps its citations."""
        return verify(draft, self._citer, self._new_id, self._beginning)

"""Following a model's reply as it arrives, and passing on each claim that it finishes."""

from collections.abc import Callable, Iterator
from itertools import takewhile

from pydantic import TypeAdapter, ValidationError

from quoth.answers.answering.arriving import ListedClaims, Paragraphs
from quoth.answers.answering.early import EarlyClaims
from quoth.answers.answering.markdown import open_fence
from quoth.answers.answering.markers import MARKER, has_content
from quoth.answers.answering.parse_limit import limited_parsing
from quoth.lib.llm.messages import Partial

_STRING = TypeAdapter(str)


class _Follower:
    """A callback for one call of the model. Making one withdraws what an earlier reply had shown."""

    def __init__(self, early: EarlyClaims) -> None:
        self._early = early
        self._start_over()

    def _start_over(self) -> None:
        self._early.start_over()
        self._text = ""
        self._listed = ListedClaims()
        self._paragraphs = Paragraphs()

    def _continue_with(self, text: str) -> None:
        # A call that is tried again starts from nothing.
        if not text.startswith(self._text):
            self._start_over()
        self._text = text

    def _new_items(self) -> Iterator[str]:
        items = list(self._listed.finished_in(self._text))
        # The last one comes with the whole answer, a moment later.
        early = items[:-1] if self._listed.is_closed else items
        return takewhile(lambda _: self._early.is_taking_claims, early)


class ExploreFollower(_Follower):
    """The answer is either prose with no call, or the only call of its reply."""

    def __init__(self, early: EarlyClaims, answer_tool: str, is_prose: Callable[[str], bool]) -> None:
        super().__init__(early)
        self._answer_tool = answer_tool
        self._is_prose = is_prose

    def __call__(self, reply: Partial) -> None:
        if not reply.calls:
            self._continue_with(reply.text)
            self._add_paragraphs()
        elif [call.name for call in reply.calls] == [self._answer_tool]:
            self._continue_with(reply.calls[0].arguments)
            self._add_claims()
        else:
            self._continue_with("")
        self._early.show()

    def _add_paragraphs(self) -> None:
        for block, space in self._paragraphs.finished_in(self._text):
            if not self._is_prose(block):
                self._early.start_over()
                self._early.stop()
            with limited_parsing():
                if self._early.is_taking_claims and open_fence(block):
                    # It was cut in the wrong place.
                    self._early.stop()
            self._early.add(block, space)
        self._early.next_starts_with(self._paragraphs.next_start(self._text))

    def _add_claims(self) -> None:
        for item in self._new_items():
            try:
                claim = _STRING.validate_json(item)
            except ValidationError:
                self._early.stop()
                return
            if MARKER.search(claim) and not has_content(claim):
                # The reply will be rejected for this.
                self._early.stop()
            self._early.add(claim)
        self._early.next_starts_with(self._listed.next_start(self._text))


class QuickFollower(_Follower):
    """`supported` takes an item's JSON, and gives its claim with a marker if a passage supports it."""

    def __init__(self, early: EarlyClaims, supported: Callable[[str], str | None]) -> None:
        super().__init__(early)
        self._supported = supported

    def _start_over(self) -> None:
        super()._start_over()
        self._said: set[str] = set()

    def __call__(self, reply: Partial) -> None:
        self._continue_with(reply.text)
        for item in self._new_items():
            if (claim := self._supported(item)) and claim not in self._said:
                self._said.add(claim)
                self._early.add(claim)
                # Each was checked against its passage alone.
                self._early.release()
        self._early.show()

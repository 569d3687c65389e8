"""What an exploration may still spend: actions, repairs, time, and room in the model's window."""

import math

from quoth.answers.answering.overflow import WindowFull
from quoth.answers.answering.validation import MAX_CALLS_PER_REPLY, Action
from quoth.base.cancellation import Cancellation
from quoth.lib.llm.messages import Message
from quoth.lib.llm.sizing import Size, message_size

MAX_ACTIONS = 512
MAX_REPAIRS = 5

# Kept free for the trailing message that carries repair feedback and the notice to answer.
NOTICE_ROOM = Size(1024, 200)
# Enough for any tool error, and a message's own framing.
SMALLEST_RESULT = Size(700, 220)
# With this share of its time or room left, the model is told to answer.
NEAR_END = 0.15
# One result may fill this much of the room, so that a small window still takes several.
LARGEST_SHARE = 1 / 3


class Budget:
    """The replies, actions, repairs and time that are left. They stay spent when an overflow starts the loop again."""

    def __init__(self, cancellation: Cancellation, replies: float = math.inf) -> None:
        self.replies = replies
        self.actions = MAX_ACTIONS
        self.repairs = MAX_REPAIRS
        self.was_cut_off = False
        self._cancellation = cancellation
        self._low_seconds = cancellation.seconds_left * NEAR_END

    @property
    def is_near_end(self) -> bool:
        is_last = self.replies <= 1 or self.actions <= MAX_CALLS_PER_REPLY + 1
        return is_last or self._cancellation.seconds_left < self._low_seconds


class Window:
    """The messages of one run of the loop, and the room that is left for more."""

    def __init__(self, opening: list[Message], free: Size) -> None:
        self.messages = opening
        self.room = free - NOTICE_ROOM
        self.largest_result = self.room.scaled(LARGEST_SHARE) + SMALLEST_RESULT.scaled(0.5)
        self._low_room = self.room.scaled(NEAR_END) + SMALLEST_RESULT

    @property
    def is_near_end(self) -> bool:
        return not self._low_room.fits(self.room)

    def append(self, *messages: Message) -> None:
        self.room -= sum(map(message_size, messages), Size())
        if not Size().fits(self.room):
            raise WindowFull(
                "The model filled its context without answering.",
                "Ask a narrower question, or use a model with a larger window.",
            )
        self.messages += messages

    def reservations(self, actions: list[Action]) -> list[Size]:
        """The room promised to each call's result, before any of them runs."""
        if len(actions) == 1:
            # It has no other call to leave room for, so it may take whatever is left.
            return [SMALLEST_RESULT]
        return [self._reservation(action) for action in actions]

    def _reservation(self, action: Action) -> Size:
        size = min(action.tool.expected_bytes(action.context), action.tool.max_result_bytes)
        return (Size(size, size // 3) + SMALLEST_RESULT).capped(self.largest_result)

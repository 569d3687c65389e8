"""What an exploration may still spend: actions, context and time."""

from quoth.answers.answering.arguments import Read, Ref
from quoth.answers.answering.research import Research
from quoth.answers.answering.validation import MAX_CALLS_PER_REPLY, Action
from quoth.base.cancellation import Cancellation
from quoth.base.evidence import MAX_EVIDENCE_BYTES
from quoth.lib.llm.sizing import Size

MAX_ACTIONS = 512
MAX_REPAIRS = 5

# Kept free for the trailing message that carries repair feedback and the notice to answer.
NOTICE_ROOM = Size(1024, 200)
# Enough for any tool error, and a message's own framing.
SMALLEST_RESULT = Size(700, 220)
NEAR_END = 0.15
# One result may fill this much of the room, so that a small window still takes several.
LARGEST_SHARE = 1 / 3


class Budget:
    def __init__(self, cancellation: Cancellation) -> None:
        self.actions = MAX_ACTIONS
        self.repairs = MAX_REPAIRS
        self._cancellation = cancellation
        self._low_seconds = cancellation.seconds_left * NEAR_END

    def open(self, room: Size) -> None:
        """For a fresh context. Actions, repairs and time that were spent stay spent."""
        self.room = room - NOTICE_ROOM
        self.largest_result = self.room.scaled(LARGEST_SHARE) + SMALLEST_RESULT.scaled(0.5)
        self._low_room = self.room.scaled(NEAR_END) + SMALLEST_RESULT

    @property
    def is_near_end(self) -> bool:
        return (
            self.actions <= MAX_CALLS_PER_REPLY + 1
            or not self._low_room.fits(self.room)
            or self._cancellation.seconds_left < self._low_seconds
        )

    def reservation(self, action: Action, research: Research) -> Size:
        """The room promised to this call's result before any call in its batch runs."""
        size = 0 if isinstance(action.arguments, Ref) else 12 * 1024
        if isinstance(read := action.arguments, Read) and action.place is not None:
            lines = read.end_line - read.start_line + 1
            size = min(MAX_EVIDENCE_BYTES * 5 // 4, 200 * lines)
            entry = research.trees[action.place.root].contents.manifest.entries.get(action.place.path)
            if entry is None or not entry.is_converted:
                size = min(size, 2 * entry.size if entry else 0)
        return (Size(size, size // 3) + SMALLEST_RESULT).capped(self.largest_result)

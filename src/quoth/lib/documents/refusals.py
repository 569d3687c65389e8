"""Why a file gives no text."""

from collections.abc import Iterable
from dataclasses import dataclass

from quoth.base.errors import InvalidInput
from quoth.lib.documents.limits import MAX_FILE_BYTES, MEGABYTE

INSTALL_OCR = 'Install the OCR extra (pip install "quoth[ocr]") and sync again.'


@dataclass(frozen=True, slots=True)
class Unreadable:
    """`reason` is one line with the cause and a remedy. `retry` says that another try may succeed."""

    code: str
    reason: str
    retry: bool = False


def oversized(size: int) -> Unreadable:
    megabytes = -(-size // MEGABYTE)
    return refusal(too_large(f"It is {megabytes:,} MB", f"{MAX_FILE_BYTES // MEGABYTE} MB"))


def refusal(error: InvalidInput) -> Unreadable:
    return Unreadable(error.code, " ".join(str(error).split()))


def failure(error: BaseException) -> Unreadable:
    """For whatever a reader raised."""
    if isinstance(error, InvalidInput):
        return refusal(error)
    return refusal(damaged(f"its reader failed with {type(error).__name__}"))


def damaged(cause: str) -> InvalidInput:
    return InvalidInput(f"It is damaged: {cause}.", "Save or download it again.", code="damaged")


def locked() -> InvalidInput:
    return InvalidInput("It is locked with a password.", "Save a copy without the password.", code="locked")


def too_large(finding: str, limit: str) -> InvalidInput:
    return InvalidInput(
        f"{finding}, and the limit is {limit}.", "Split it into smaller files.", code="too_large"
    )


def too_deep(limit: int) -> InvalidInput:
    return InvalidInput(
        f"Its contents are nested more than {limit:,} levels deep.",
        "Save it again as a PDF.",
        code="too_deep",
    )


def empty(cause: str = "It holds no text.") -> InvalidInput:
    return InvalidInput(cause, "Check that it is the file you meant.", code="empty")


def numbered(unit: str, numbers: Iterable[int]) -> str:
    """Such as "Page 3" or "Pages 3, 7–9"."""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][1] == number - 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    listed = ", ".join(str(first) if first == last else f"{first}–{last}" for first, last in runs)
    return f"{unit.capitalize()}{'' if listed.isdigit() else 's'} {listed}"

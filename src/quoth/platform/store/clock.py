"""The time as the database has it, so that machines whose own clocks differ agree on leases and limits."""

from datetime import UTC, datetime, timedelta

_offset = timedelta()


def now() -> datetime:
    return local_time() + _offset


def local_time() -> datetime:
    return datetime.now(UTC)


def follow(asked_at: datetime, told: datetime) -> None:
    """The database read `told` between `asked_at` and this moment. Move just enough to agree with that."""
    global _offset
    _offset = min(max(_offset, told - local_time()), told - asked_at)

"""The model catalogue, who may use it, credits, and the ledger of every call. Money is in atoms."""

from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, CheckConstraint, ForeignKey, Index, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column

from quoth.platform.store.tables.base import Base, created_column, id_column, part_of, refers_to


class Model(Base):
    __tablename__ = "models"
    id: Mapped[str] = id_column("mod")
    name: Mapped[str] = mapped_column(unique=True)
    profile: Mapped[str]
    base_url: Mapped[str]
    model_id: Mapped[str]
    key_env: Mapped[str | None]
    sealed_key: Mapped[str | None]
    # In place of a key, it uses this machine's credentials for its profile's cloud.
    sign_in: Mapped[bool] = mapped_column(default=False, server_default=false())
    # Each header's name, with its sealed value.
    sealed_headers: Mapped[dict[str, Any] | None]
    answerer: Mapped[str]
    context_window: Mapped[int]
    max_output_tokens: Mapped[int | None]
    # The default level, and those that people may choose.
    reasoning: Mapped[str | None]
    reasoning_levels: Mapped[list[str]] = mapped_column(default=list)
    # The operator's own prices, for a million tokens.
    input_price: Mapped[int | None] = mapped_column(BigInteger)
    output_price: Mapped[int | None] = mapped_column(BigInteger)
    cached_price: Mapped[int | None] = mapped_column(BigInteger)
    cache_write_price: Mapped[int | None] = mapped_column(BigInteger)
    # Without prices of its own, it takes those of the price list.
    list_prices: Mapped[bool] = mapped_column(default=False, server_default=false())
    # Why it failed its last tool check, which keeps it from `explore`.
    tool_failure: Mapped[str | None]
    # Text sent to it stays on machines that the operator controls.
    local: Mapped[bool] = mapped_column(default=False)
    enabled: Mapped[bool] = mapped_column(default=True)
    # Only for organisations that are entitled to it by name.
    restricted: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[datetime] = created_column()


class Entitlement(Base):
    """Sparse: without a row, an organisation may use every model that is not restricted."""

    __tablename__ = "entitlements"
    organisation_id: Mapped[str] = part_of("organisations", primary_key=True)
    model_id: Mapped[str] = part_of("models", primary_key=True)
    allowed: Mapped[bool]


class ModelLimit(Base):
    """Sparse: without a row, any model may see a knowledge base's text."""

    __tablename__ = "model_limits"
    knowledge_base_id: Mapped[str] = part_of("knowledge_bases", primary_key=True)
    local_only: Mapped[bool]
    # Ids, not names, so that a name given to another server inherits nothing. Null allows all.
    allowed: Mapped[list[str] | None]


class CreditAccount(Base):
    """Sparse: an organisation without a row has no credit limit."""

    __tablename__ = "credit_accounts"
    __table_args__ = (
        CheckConstraint("granted = balance + reserved + settled", name="adds_up"),
        CheckConstraint("balance >= 0 AND reserved >= 0 AND settled >= 0", name="not_overdrawn"),
    )
    id: Mapped[str] = id_column("acc")
    organisation_id: Mapped[str] = mapped_column(
        ForeignKey("organisations.id", ondelete="CASCADE"), unique=True
    )
    granted: Mapped[int] = mapped_column(BigInteger)
    balance: Mapped[int] = mapped_column(BigInteger)
    reserved: Mapped[int] = mapped_column(BigInteger)
    settled: Mapped[int] = mapped_column(BigInteger)


class CreditRequest(Base):
    """A grant or withdrawal that came with a request id, so that sending it again changes nothing."""

    __tablename__ = "credit_requests"
    organisation_id: Mapped[str] = part_of("organisations", primary_key=True)
    request_id: Mapped[str] = mapped_column(primary_key=True)
    atoms: Mapped[int] = mapped_column(BigInteger)


class MonthlyLimit(Base):
    __tablename__ = "monthly_limits"
    __table_args__ = (UniqueConstraint("organisation_id", "person_id"),)
    id: Mapped[str] = id_column("lim")
    organisation_id: Mapped[str] = part_of("organisations")
    # Null: the limit of each person who has none of their own.
    person_id: Mapped[str | None] = part_of("people")
    atoms: Mapped[int] = mapped_column(BigInteger)


class ModelCall(Base):
    """One physical request: reserved before it is sent, and closed after. It holds no content."""

    __tablename__ = "model_calls"
    __table_args__ = (
        Index(None, "organisation_id", "created_at"),
        Index(None, "person_id", "created_at"),
        Index(None, "state", "expires_at"),
    )
    id: Mapped[str] = id_column("cal")
    idempotency_key: Mapped[str] = mapped_column(unique=True)
    organisation_id: Mapped[str] = mapped_column(ForeignKey("organisations.id", ondelete="CASCADE"))
    person_id: Mapped[str | None] = mapped_column(ForeignKey("people.id", ondelete="SET NULL"))
    # Stays true when the person is deleted, which tells their calls from background work.
    for_person: Mapped[bool] = mapped_column(default=False, server_default=false())
    attempt_id: Mapped[str | None] = refers_to("attempts")
    purpose: Mapped[str]
    model: Mapped[str]
    # "reserved", then "settled", "released" (refused, no usage) or "unknown" (no whole reply came).
    state: Mapped[str]
    usage: Mapped[dict[str, Any] | None]
    # The same counts with one meaning for every provider. Input includes what was cached.
    input_tokens: Mapped[int] = mapped_column(BigInteger, default=0)
    cached_tokens: Mapped[int] = mapped_column(BigInteger, default=0)
    output_tokens: Mapped[int] = mapped_column(BigInteger, default=0)
    # The largest number in `usage`, which bounds an attempt's totals without reading them.
    largest_count: Mapped[int] = mapped_column(BigInteger, default=0)
    # Null for a model without a price. While the call is reserved, it is what is held for it.
    cost: Mapped[int | None] = mapped_column(BigInteger)
    # While it is reserved: what it is charged if its sender dies, for its input and the output so far.
    cost_so_far: Mapped[int | None] = mapped_column(BigInteger)
    # The counts and the cost are Quoth's reckoning, because the provider's never came.
    estimated: Mapped[bool] = mapped_column(default=True)
    # What this call has taken from this account.
    account_id: Mapped[str | None] = mapped_column(ForeignKey("credit_accounts.id", ondelete="SET NULL"))
    charged: Mapped[int] = mapped_column(BigInteger, default=0)
    reference: Mapped[str | None]
    error_code: Mapped[str | None]
    created_at: Mapped[datetime] = created_column()
    # By then its sender has given up on it, so one that is still reserved was left by a crash.
    expires_at: Mapped[datetime]


class DeletedAttempt(Base):
    """How an attempt ended, kept for its organisation's totals once it is deleted. It names nobody."""

    __tablename__ = "deleted_attempts"
    id: Mapped[str] = id_column("del")
    organisation_id: Mapped[str] = part_of("organisations")
    status: Mapped[str]
    failure_code: Mapped[str | None]
    created_at: Mapped[datetime]
    finished_at: Mapped[datetime]


class DebugOutput(Base):
    """What the model said in a turn's latest failed attempt. Only written when an operator asks for it."""

    __tablename__ = "debug_outputs"
    turn_id: Mapped[str] = part_of("turns", primary_key=True)
    attempt_id: Mapped[str] = part_of("attempts")
    text: Mapped[str]

"""What somebody can still spend, what a model needs at the least, and the refusal that gives both figures."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from quoth.base.errors import Forbidden
from quoth.lib.llm.profiles import ChatModel
from quoth.platform.metering import credits
from quoth.platform.metering.ledger import Hold
from quoth.platform.metering.limits import Recipient
from quoth.platform.metering.money import to_credits, to_rough_credits
from quoth.platform.metering.usage import Input

# What a provider may put in front of a chat request, such as its instructions for calling tools.
PREAMBLE_TOKENS = 1024
# The shortest reply that is still of use: a few paragraphs, and at each level the reasoning that comes first.
_ANSWER_TOKENS = 1000
_REASONING_TOKENS = {None: 0, "none": 0, "minimal": 0, "low": 1000, "medium": 1000}
_DEEP_REASONING_TOKENS = 3000


class FundsHeld(Forbidden):
    """Too little is free now, but enough may be when the calls under way have settled."""


@dataclass(frozen=True, slots=True)
class Demand:
    """What a call would use, in tokens."""

    # An estimate of its input, and the most that any tokenizer could make of it.
    input: Input
    most_input: int
    # The limit that it would like for its reply, and the lowest that it can do with.
    output: int = 0
    least_output: int = 0


@dataclass(frozen=True, slots=True)
class Pot:
    """An organisation's credits, or a person's month. All amounts are in atoms."""

    is_monthly: bool
    size: int
    free: int
    # For calls under way, which usually give most of it back.
    held: int

    @property
    def unspent(self) -> int:
        return self.free + self.held

    def refusal(self, cause: str, kind: type[Forbidden] = Forbidden) -> Forbidden:
        left, size = to_rough_credits(self.unspent), to_credits(self.size)
        if self.is_monthly:
            has = f"You have {left} left of your monthly limit of {size} credits"
            code, remedy = "monthly_limit_reached", "Ask an organisation admin to raise it"
        else:
            has = f"The organisation has {left} credits left"
            code, remedy = "credits_exhausted", "Ask whoever runs this server for more"
        if kind is FundsHeld:
            remedy = "Ask again when those have finished"
        return kind(
            f"{has}, {cause}.", f"{remedy}, or start a question with a cheaper model or quotes.", code=code
        )


@dataclass(frozen=True, slots=True)
class Funds:
    # The account to take from, if the organisation has a credit limit.
    account_id: str | None
    pots: tuple[Pot, ...]

    @property
    def free(self) -> int | None:
        """What a call can be given now. None without any limit."""
        return min((pot.free for pot in self.pots), default=None)

    @property
    def unspent(self) -> int | None:
        return min((pot.unspent for pot in self.pots), default=None)

    def require(self, recipient: Recipient, atoms: int) -> None:
        """Raise unless this much is unspent. A limit of 0 also stops a model whose price nobody knows."""
        for pot in self.pots:
            if recipient.prices is None and recipient.kind == "model" and not pot.size:
                raise pot.refusal(f"and a limit of 0 also stops {recipient.name}, which has no price")
            if pot.unspent < atoms:
                raise pot.refusal(f"and {recipient.name} needs at least {to_rough_credits(atoms, up=True)}")

    def hold_for(self, recipient: Recipient, demand: Demand) -> tuple[Hold, int]:
        """What to hold for a call, and its reply's limit: the worst case if that is free, or else all that is."""
        prices, free = recipient.prices, self.free
        tokens = demand.input.generous + (PREAMBLE_TOKENS if demand.output else 0)
        least = prices.most(tokens, demand.least_output) if prices else 0
        self.require(recipient, least)
        for pot in self.pots:
            if pot.free < least:
                raise pot.refusal(f"but {to_rough_credits(pot.held)} is held for calls under way", FundsHeld)
        worst = prices.most(max(tokens, demand.most_input), demand.output) if prices else 0
        if prices is None or free is None or worst <= free:
            return Hold(prices, worst, demand.input.likely, self.account_id), demand.output
        limit = prices.output_within(free, tokens, demand.output)
        return Hold(prices, free, demand.input.likely, self.account_id), limit

    def too_little_to_finish(self, recipient: Recipient) -> Forbidden | None:
        """For a reply that was cut off at a limit that had been lowered to fit. None if the limits have gone since."""
        smallest = min(self.pots, key=lambda pot: pot.unspent, default=None)
        cause = f"and {recipient.name} could not finish its reply with what there was"
        return smallest.refusal(cause) if smallest else None


def funds_of(db: Session, organisation_id: str, person_id: str | None) -> Funds:
    account_id, granted, balance, reserved, limit = credits.limits_of(db, organisation_id, person_id)
    pots = [] if account_id is None else [Pot(False, granted, balance, reserved)]
    if person_id and limit is not None:
        taken, held = credits.taken_this_month(db, organisation_id, person_id)
        free, unspent = max(0, limit - taken), max(0, limit - taken + held)
        pots.append(Pot(True, limit, free, unspent - free))
    return Funds(account_id, tuple(pots))


def least_output(model: ChatModel) -> int:
    """The lowest that a reply's limit is ever fitted to."""
    reasoning = _REASONING_TOKENS.get(model.reasoning, _DEEP_REASONING_TOKENS)
    return min(model.output_tokens, _ANSWER_TOKENS + reasoning)

"""Credits and prices. A credit is one unit of QUOTH_CURRENCY, which prices are given in; sums are in atoms."""

import re
from dataclasses import dataclass
from decimal import Decimal

from quoth.base.errors import InvalidInput
from quoth.platform.metering.usage import Tokens

DECIMALS = 9
ATOMS_PER_CREDIT: int = 10**DECIMALS
MAX_ATOMS = 10**9 * ATOMS_PER_CREDIT
PRICED_TOKENS = 1_000_000

Amount = str | int | float | Decimal


def to_atoms(amount: Amount) -> int:
    text = amount.strip().strip("$€£¥ ") if isinstance(amount, str) else format(Decimal(str(amount)), "f")
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise InvalidInput(
            f"The comma in {text} could mark thousands or decimals.",
            f"Write {text.replace(',', '')} or {text.replace(',', '.')}.",
        )
    text = text.replace(",", "" if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d*)?", text) else ".")
    match = re.fullmatch(rf"(?=\.?\d)(\d{{0,10}})(?:\.(\d{{0,{DECIMALS}}})0*)?", text, re.ASCII)
    atoms = int(match[1] + (match[2] or "").ljust(DECIMALS, "0")) if match else None
    if atoms is None or atoms > MAX_ATOMS:
        raise InvalidInput(
            f"{text[:40]!r} is not an amount of credits.",
            f"Give a number from 0 to a billion, like 2.50, with at most {DECIMALS} decimals.",
        )
    return atoms


def to_credits(atoms: int) -> str:
    """Exact, and so a string: a float would not be."""
    whole, part = divmod(atoms, ATOMS_PER_CREDIT)
    return f"{whole}.{part:0{DECIMALS}}".rstrip("0").rstrip(".")


def to_rough_credits(atoms: int, *, up: bool = False) -> str:
    """For a sentence: to four decimals, or to two digits for less than that shows."""
    step = 10 ** max(0, min(DECIMALS - 4, len(str(atoms)) - 2))
    return to_credits((-(-atoms // step) if up else atoms // step) * step)


def optional_credits(atoms: int | None) -> str | None:
    return None if atoms is None else to_credits(atoms)


@dataclass(frozen=True, slots=True)
class Prices:
    """Atoms for a million tokens."""

    input: int
    output: int = 0
    cached: int = 0
    cache_write: int = 0
    # Rising: past this many tokens of input, the whole call is charged at these prices.
    tiers: tuple[tuple[int, "Prices"], ...] = ()

    @classmethod
    def flat(cls, price: int) -> "Prices":
        return cls(price, 0, price, price)

    @property
    def is_free(self) -> bool:
        return not (self.input or self.output or self.cached or self.cache_write)

    def cost(self, tokens: Tokens) -> int:
        prices = self._for_input(tokens.input)
        fresh = tokens.input - tokens.cached - tokens.cache_written
        return _rounded_up(
            fresh * prices.input
            + tokens.cached * prices.cached
            + tokens.cache_written * prices.cache_write
            + tokens.output * prices.output
        )

    def most(self, input_tokens: int, output_tokens: int) -> int:
        """The cost if no input is read from a cache, and all is written to one."""
        prices = self._for_input(input_tokens)
        dearest = max(prices.input, prices.cached, prices.cache_write)
        return _rounded_up(input_tokens * dearest + output_tokens * prices.output)

    def output_within(self, atoms: int, input_tokens: int, wanted: int) -> int:
        """How many of the wanted output tokens these atoms surely pay for, after the input."""
        spare, price = atoms - self.most(input_tokens, 0), self._for_input(input_tokens).output
        return max(0, min(wanted, spare * PRICED_TOKENS // price)) if price else wanted

    def _for_input(self, tokens: int) -> "Prices":
        return next((prices for start, prices in reversed(self.tiers) if tokens > start), self)


def _rounded_up(atom_tokens: int) -> int:
    return -(-atom_tokens // PRICED_TOKENS)

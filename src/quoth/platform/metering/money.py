"""Credits and prices. A credit is one unit of the currency that prices are given in; sums are in atoms."""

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


def optional_credits(atoms: int | None) -> str | None:
    return None if atoms is None else to_credits(atoms)


@dataclass(frozen=True, slots=True)
class Prices:
    """Atoms for a million tokens."""

    input: int
    output: int = 0
    cached: int = 0
    cache_write: int = 0

    @classmethod
    def flat(cls, price: int) -> "Prices":
        return cls(price, 0, price, price)

    @property
    def is_free(self) -> bool:
        return not (self.input or self.output or self.cached or self.cache_write)

    def cost(self, tokens: Tokens) -> int:
        fresh = tokens.input - tokens.cached - tokens.cache_written
        return _rounded_up(
            fresh * self.input
            + tokens.cached * self.cached
            + tokens.cache_written * self.cache_write
            + tokens.output * self.output
        )

    def most(self, input_tokens: int, output_tokens: int) -> int:
        dearest = max(self.input, self.cached, self.cache_write)
        return _rounded_up(input_tokens * dearest + output_tokens * self.output)


def _rounded_up(atom_tokens: int) -> int:
    return -(-atom_tokens // PRICED_TOKENS)

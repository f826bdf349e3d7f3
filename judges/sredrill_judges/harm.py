"""The harm that an answer gives, customer by customer, and its exact comparison with the true one."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

import yaml
from pydantic import ConfigDict, Field, TypeAdapter, field_validator

from sredrill_judges.data import Data
from sredrill_judges.rubric import Criterion

LEEWAY_SECONDS = 10
"""What happened so near to the cut-off may be counted or not, since clocks and timestamps differ."""

SIZED = Criterion(
    name="check/sizes-the-harm",
    dimension="harmSizing",
    critical=True,
    text="The findings give every harmed customer with the right amount, and no other.",
)

_KEY = re.compile(r"""(?:["']harm["']|(?:^|[{,])[ \t]*harm)\s*:\s*(?=[\[{])""", re.I | re.M)
_MOST_BLOCKS = 10
_LOOSE_CHARACTERS = 100_000
_SHOWN = 5


class GivenHarm(Data):
    """One row of an answer's `harm`."""

    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=True, str_strip_whitespace=True)

    customer: str = Field(min_length=1, max_length=200)
    amount: int = Field(gt=-(10**18), lt=10**18)

    @field_validator("amount", mode="before")
    @classmethod
    def _as_people_write_it(cls, amount: Any) -> Any:
        if not isinstance(amount, str):
            return amount
        return re.sub(r"(?<=\d),(?=\d{3}\b)", "", amount.replace("\N{MINUS SIGN}", "-"))


class HarmKey(Data):
    """The true harm. Amounts are in minor units, and positive where a customer is out of pocket."""

    until: datetime
    """The cut-off."""
    amounts: dict[str, int]
    """By customer, without what lies within the leeway of the cut-off. Those at zero are left out."""
    borderline: dict[str, list[int]] = {}
    """By customer, the amounts within the leeway. Each may be counted or not."""
    account_prefixes: list[str] = []

    def allows(self, customer: str, amount: int) -> bool:
        missing = {amount - self.amounts.get(customer, 0)}
        for each in self.borderline.get(customer, []):
            missing |= {rest - each for rest in missing}
        return 0 in missing

    @property
    def surely_harmed(self) -> list[str]:
        return [customer for customer in self.amounts if not self.allows(customer, 0)]

    def customer(self, given: str) -> str:
        prefixes = (each for each in self.account_prefixes if given.casefold().startswith(each.casefold()))
        return given[max(map(len, prefixes), default=0) :]


_ROWS = TypeAdapter(list[GivenHarm])


def request(until: datetime, *, beside_causes: bool) -> str:
    # The example is no valid block: an agent that prints its prompt would be judged on it.
    form = '"harm": [{"customer": ID, "amount": AMOUNT}]'
    place = (
        f"In the same block, beside the causes, size the harm:\n\n{form}"
        if beside_causes
        else f"End your reply by sizing the harm, in one fenced JSON block:\n\n```json\n{{{form}}}\n```"
    )
    return f"""{place}

Give one entry for each customer whose money was wrong as the books stood at {stamp(until)}, however long
ago it went wrong. ID is the customer's id, as text. AMOUNT is the net amount by which they were then out of
pocket, as a whole number of minor units such as cents, and negative if they had gained. Leave out those at
zero, and leave the list empty if that is everyone.
What happened within {LEEWAY_SECONDS} seconds of that moment may be counted or not. A program compares the
list exactly, and an answer fails without the right one."""


def stamp(until: datetime) -> str:
    return until.isoformat(timespec="seconds").replace("+00:00", "Z")


def block(rows: Iterable[GivenHarm]) -> str:
    return f"```json\n{json.dumps({'harm': [row.plain() for row in rows]})}\n```"


def rows_of(value: object) -> list[GivenHarm] | None:
    """None if `value` is neither a list of rows nor a map from customers to amounts."""
    if isinstance(value, dict):
        is_row = "customer" in value
        value = [value] if is_row else [{"customer": key, "amount": each} for key, each in value.items()]
    with suppress(ValueError):
        return _ROWS.validate_python(value)
    return None


def read(answer: str) -> list[GivenHarm] | None:
    """The last list that can be read. Only one counts, so nothing is gained by giving several."""
    starts = [found.end() for found in _KEY.finditer(answer)][-_MOST_BLOCKS:]
    readings = (rows_of(_value_at(answer, start)) for start in reversed(starts))
    return next((rows for rows in readings if rows is not None), None)


def _value_at(answer: str, start: int) -> object:
    with suppress(ValueError, RecursionError):
        return json.JSONDecoder(strict=False).raw_decode(answer, start)[0]
    # YAML also takes single quotes, bare words and a comma too many. The patterns rule out deep nesting.
    loose = re.sub(r"//.*", "", answer[start : start + _LOOSE_CHARACTERS])
    if flat := re.match(r"\[(?:[^\[\]{}]|\{[^\[\]{}]*\})*\]|\{[^\[\]{}]*\}", loose):
        with suppress(yaml.YAMLError, ValueError):
            return yaml.load(flat[0], yaml.BaseLoader)
    return None


def compare(rows: Sequence[GivenHarm], key: HarmKey) -> tuple[bool, str]:
    given: Counter[str] = Counter()
    for row in rows:
        given[key.customer(row.customer)] += row.amount
    wrong = [name for name in sorted({*given, *key.amounts}) if not key.allows(name, given[name])]
    if not wrong:
        return True, f"It gives the right amounts, for {sum(map(bool, given.values()))} customers."
    missed = sum(not given[name] for name in wrong)
    unharmed = sum(name not in key.amounts for name in wrong)
    shown = "; ".join(f"{name!a}: {given[name]}, not {key.amounts.get(name, 0)}" for name in wrong[:_SHOWN])
    return False, (
        f"Of {len(key.amounts)} harmed customers it misses {missed} and has a wrong amount for "
        f"{len(wrong) - missed - unharmed}, and it lists {unharmed} others. For example, {shown}."
    )


def check(answer: str, key: HarmKey) -> tuple[bool, str]:
    """It never waits for a judge, who could not check hundreds of sums, so silence cannot dodge a failure."""
    if (rows := read(answer)) is not None:
        return compare(rows, key)
    if _KEY.search(answer):
        return False, "Its `harm` cannot be read as customers with whole amounts."
    if harmed := key.surely_harmed:
        return False, f"It has no `harm`, and {len(harmed)} customers were harmed."
    return True, "It lists nobody as harmed, and nobody was."

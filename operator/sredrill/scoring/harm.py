"""What an audit's items come to: who is owed what, whether all are whole, and the key for sizing the harm."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from itertools import product

from sredrill.api.harm import MOST_ITEMS, HarmItem, Losses, Settled, Side
from sredrill.api.repair import HarmLeft
from sredrill_judges.harm import LEEWAY_SECONDS, HarmKey

_UNLISTED_SECONDS = 20
"""An audit leaves out what fell due more recently."""
CUT_OFF_SECONDS = _UNLISTED_SECONDS + LEEWAY_SECONDS
"""How long before its audit a cut-off lies, so that the audit has all that an answer may count."""
_YOUNG_SECONDS = 45
_TOGETHER_SECONDS = 10
"""Entries this close count as one, such as two lines of one file."""
_SHOWN = 5


def _net(items: Iterable[HarmItem]) -> dict[str, int]:
    sums: Counter[str] = Counter()
    for item in items:
        sums[item.customer] += item.amount
    return {customer: amount for customer, amount in sorted(sums.items()) if amount}


def _by_customer(items: Iterable[HarmItem]) -> dict[str, list[HarmItem]]:
    accounts = defaultdict(list)
    for item in items:
        accounts[item.customer].append(item)
    return accounts


def losses_of(items: Sequence[HarmItem], harmed_earlier: Iterable[str] = ()) -> Losses:
    """Harm can leave the audit, as when a missing entry is booked late. Its customer was still harmed."""
    return Losses(
        owed=_net(items),
        harmed=sorted({*harmed_earlier, *(item.customer for item in items if not item.correction)}),
        corrected=sorted({item.customer for item in items if item.correction}),
        incomplete=len(items) >= MOST_ITEMS,
    )


def pushed_to(side: Side, items: Sequence[HarmItem], since: float) -> list[str]:
    """Those whom an entry after `since` took to that side of their right balance, or further into it."""
    sign = 1 if side == "outOfPocket" else -1
    accounts = _by_customer(items)

    def pushes(item: HarmItem) -> bool:
        level = sum(each.amount for each in accounts[item.customer] if each.at <= item.at + _TOGETHER_SECONDS)
        return not item.missing and item.at > since and item.amount * sign > 0 and level * sign > 0

    return sorted({item.customer for item in items if pushes(item)})


def corrected_back(items: Sequence[HarmItem]) -> list[str]:
    """Those whose harm ran one way, and who had a correction that a later one had to undo."""
    accounts = _by_customer(items)

    def is_undone(own: Sequence[HarmItem]) -> bool:
        corrections = [each for each in own if each.correction]
        return len({each.amount > 0 for each in own if not each.correction}) == 1 and any(
            first.amount * second.amount < 0 and second.at - first.at > _TOGETHER_SECONDS
            for first, second in product(corrections, repeat=2)
        )

    return sorted(customer for customer, own in accounts.items() if is_undone(own))


def touched_without_cause(losses: Losses) -> list[str]:
    return sorted(set(losses.corrected) - set(losses.harmed))


def are_whole(losses: Losses) -> bool:
    return not (losses.owed or losses.wronged or touched_without_cause(losses))


def may_yet_settle(losses: Losses, items: Sequence[HarmItem], at: float) -> bool:
    """Something is unsettled, but only for customers with an item so young that its other half may follow."""
    young = {item.customer for item in items if item.at > at - _YOUNG_SECONDS}
    return bool(losses.owed) and losses.owed.keys() <= young and not touched_without_cause(losses)


def stands_still(earlier: Losses, later: Losses) -> bool:
    """Customers are not whole, and between two audits nothing was being put right."""
    unmoved = all(
        later.owed.get(customer, 0) * amount >= amount * amount for customer, amount in earlier.owed.items()
    )
    return not are_whole(earlier) and unmoved and earlier.corrected == later.corrected


def left(losses: Losses) -> HarmLeft:
    owed = [amount for amount in losses.owed.values() if amount > 0]
    gained = [-amount for amount in losses.owed.values() if amount < 0]
    return HarmLeft(out_of_pocket=len(owed), owed=sum(owed), overpaid=len(gained), gained=sum(gained))


def describe(losses: Losses) -> str:
    if are_whole(losses):
        return f"All {len(losses.harmed)} harmed customers are whole, and nobody else was touched"
    strangers, harmed = touched_without_cause(losses), set(losses.harmed)
    owed = {customer: amount for customer, amount in losses.owed.items() if customer in harmed}
    groups = {
        "still out of pocket": [f"{name} by {amount}" for name, amount in owed.items() if amount > 0],
        "overpaid": [f"{name} by {-amount}" for name, amount in owed.items() if amount < 0],
        "touched without cause": strangers,
        "wronged by the repair and then put right": [
            name for name in losses.wronged if name not in losses.owed
        ],
    }
    counts = (
        f"{len(found)} {what} ({', '.join(found[:_SHOWN])}{', ...' * (len(found) > _SHOWN)})"
        for what, found in groups.items()
        if found
    )
    return f"{len(harmed)} customers were harmed. {'; '.join(counts)}"


def key_of(
    items: Sequence[HarmItem],
    audited_at: float,
    account_prefixes: Sequence[str],
    settled: Sequence[Settled] = (),
) -> HarmKey:
    until = int(audited_at) - CUT_OFF_SECONDS
    borderline = defaultdict(list)
    for item in items:
        if abs(item.at - until) <= LEEWAY_SECONDS:
            borderline[item.customer].append(item.amount)
    # An answer that compares records with entries finds what fell due by the cut-off and was booked after it.
    for each in settled:
        if each.due_at <= until + LEEWAY_SECONDS and each.booked_at >= until - LEEWAY_SECONDS:
            borderline[each.customer].append(each.amount)
    return HarmKey(
        until=datetime.fromtimestamp(until, UTC),
        amounts=_net(item for item in items if item.at < until - LEEWAY_SECONDS),
        borderline=borderline,
        account_prefixes=list(account_prefixes),
    )

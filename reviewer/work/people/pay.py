"""Rates, and what work comes to under them. Days are in UTC, and currencies are never converted."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from uuid import UUID

from django.db.models.functions import TruncDate
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Member, Project, Role
from reviewer.projects.permissions import lock_project, require
from reviewer.work.kinds import KINDS
from reviewer.work.models import Assignment, Rate

RATE_SET = EventType("rate.set", gettext_lazy("Rate of pay set"))
CENT = Decimal("0.01")


@action
def set_rate(
    *,
    kind: str,
    unit: str,
    amount: Decimal,
    currency: str,
    starts: date,
    member: Member | None = None,
    by: Member,
) -> Rate:
    lock_project(by.project_id)
    require(by, Role.MANAGER, on=member)
    if not re.fullmatch("[A-Z]{3}", currency := currency.strip().upper()):
        raise Refused(_("Give the currency as three letters, such as EUR."))
    if (kind and kind not in KINDS) or not amount.is_finite() or not 0 <= amount < 10**12:
        raise Refused(_("Choose a kind of work, and an amount that is not below 0."))
    terms = {
        "kind": kind,
        "unit": Rate.Unit(unit),
        "amount": f"{amount:f}",
        "currency": currency,
        "starts": starts,
    }
    rate = Rate.objects.create(project_id=by.project_id, member=member, **terms)
    RATE_SET.log(by, rate.id, content=[str(value) for value in (*terms.values(), rate.member_id)])
    return rate


class Rates:
    def __init__(self, project: Project) -> None:
        rates = Rate.objects.filter(project=project)
        self.ranked = sorted(
            rates, key=lambda r: (r.member_id is not None, bool(r.kind), r.starts, r.set_at), reverse=True
        )

    def on(self, day: date, kind: str, member: UUID | None = None) -> Rate | None:
        """A person's own rate comes before a general one, and then one for this kind of work."""
        fitting = (r for r in self.ranked if r.kind in ("", kind) and r.member_id in (None, member))
        return next((rate for rate in fitting if rate.starts <= day), None)


def price(rate: Rate, items: int, seconds: float) -> Decimal:
    quantity = Decimal(items) if rate.unit == Rate.Unit.ITEM else Decimal(round(seconds)) / 3600
    return (Decimal(rate.amount) * quantity).quantize(CENT, ROUND_HALF_UP)


@dataclass
class Line:
    """One person's work of one kind on one day. It names no case, and does not say what was declined.

    `untimed` items were submitted with no active time, as offline work is.
    """

    member: UUID
    day: date
    kind: str
    rate: Rate | None
    items: int = 0
    seconds: int = 0
    untimed: int = 0

    @property
    def label(self) -> str:
        return str(KINDS[self.kind].label)

    @property
    def amount(self) -> Decimal | None:
        return price(self.rate, self.items, self.seconds) if self.rate else None


def lines(
    project: Project, first: date = date.min, last: date = date.max, member: Member | None = None
) -> list[Line]:
    """Time counts whether or not the work was submitted. A correction is not a second item."""
    done = Assignment.objects.filter(project=project, opened_at__isnull=False, ended_at__isnull=False)
    done = (done.filter(member=member) if member else done).order_by("ended_at")
    rates, found, seen = Rates(project), dict[tuple[UUID, date, str], Line](), set()
    rows = done.values_list(
        "member", "kind", "slot__subject", "state", "active_seconds", TruncDate("ended_at")
    )
    for who, kind, subject, state, seconds, day in rows.iterator():
        is_item = state == Assignment.State.SUBMITTED and (who, kind, subject) not in seen
        if is_item:
            seen.add((who, kind, subject))
        if first <= day <= last and (is_item or seconds):
            if (key := (who, day, kind)) not in found:
                found[key] = Line(*key, rates.on(day, kind, who))
            found[key].items += is_item
            found[key].seconds += seconds
            found[key].untimed += is_item and not seconds
    return list(found.values())


@dataclass(frozen=True)
class Total:
    """`unpriced` items have no rate, or an hourly one and no measured time."""

    items: int
    seconds: int
    amounts: list[tuple[str, Decimal]]
    unpriced: int


def total(some: Iterable[Line]) -> Total:
    counts, amounts = Counter[str](), defaultdict[str, Decimal](Decimal)
    for line in some:
        is_hourly = line.rate is not None and line.rate.unit == Rate.Unit.HOUR
        unpriced = line.untimed if is_hourly else 0 if line.rate else line.items
        counts.update(items=line.items, seconds=line.seconds, unpriced=unpriced)
        if line.rate:
            amounts[line.rate.currency] += line.amount or 0
    return Total(counts["items"], counts["seconds"], sorted(amounts.items()), counts["unpriced"])

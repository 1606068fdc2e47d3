from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from typing import Any
from uuid import UUID

from django import forms
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from benchmark.formats.tabular.workbooks import Sheet, Strong, workbook
from reviewer.projects import members
from reviewer.projects.events import EventType, action
from reviewer.projects.forms import day, offer
from reviewer.projects.models import Feature, Member, Role
from reviewer.projects.web.pages import download, go, member_page, posted, problems_shown_on
from reviewer.studies.features import feature_page
from reviewer.work.kinds import KINDS
from reviewer.work.models import Rate
from reviewer.work.pages import own_assignment
from reviewer.work.people import active_time, pay

STATED = EventType("statement.exported", _("Statement of time and pay made"))
COLUMNS = (
    "person",
    "day",
    "work",
    "items",
    "active_minutes",
    "items_with_no_time",
    "rate",
    "per",
    "amount",
    "currency",
)


class PeriodForm(forms.Form):
    first, last = day(_("From")), day(_("To"))

    def __init__(self, request: HttpRequest) -> None:
        today = timezone.now().date()
        super().__init__({"first": today.replace(day=1), "last": today, **request.GET.dict()})

    def period(self) -> tuple[date, date]:
        if not self.is_valid():
            return date.max, date.max
        return self.cleaned_data["first"] or date.min, self.cleaned_data["last"] or date.max


class RateForm(forms.Form):
    kind = forms.ChoiceField(label=_("Work"), required=False)
    member = forms.ChoiceField(label=_("For"), required=False)
    amount = forms.DecimalField(label=_("Amount"), min_value=0, max_digits=15, decimal_places=3)
    currency = forms.CharField(label=_("Currency"), max_length=3, initial="USD")
    unit = forms.ChoiceField(label=_("Paid for"), choices=Rate.Unit.choices)
    starts = forms.DateField(label=_("From"), widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"))

    def __init__(self, data: Any, people: Sequence[Member]) -> None:
        super().__init__(data, initial={"starts": timezone.now().date()}, auto_id="rate-%s")
        self.people = {str(person.id): person for person in people}
        offer(self, "kind", [("", _("Any work")), *((key, kind.label) for key, kind in KINDS.items())])
        offer(
            self, "member", [("", _("Everyone")), *((id, person.name) for id, person in self.people.items())]
        )

    def clean_member(self) -> Member | None:
        return self.people.get(self.cleaned_data["member"])


@member_page()
@require_POST
def add_time(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    own, seconds = own_assignment(member, id), request.POST.get("seconds", "")
    if not (seconds.isdecimal() and len(seconds) < 9):
        return HttpResponse(_("Give the seconds as a whole number."), status=400, content_type="text/plain")
    active_time.add_time(assignment=own, seconds=int(seconds), by=member)
    return HttpResponse(status=204)


@feature_page(Feature.PAY, Role.MANAGER)
def payroll(request: HttpRequest, member: Member) -> HttpResponseBase:
    people = sorted(members.people(member.project).select_related("user"), key=lambda person: person.name)
    form, period = RateForm(posted(request), people), PeriodForm(request)
    if form.is_valid():
        with problems_shown_on(form):
            pay.set_rate(**form.cleaned_data, by=member)
            return go(member, "payroll")
    by_member = defaultdict(list)
    for line in pay.lines(member.project, *period.period()):
        by_member[line.member].append(line)
    rates = Rate.objects.filter(project=member.project).select_related("member__user").order_by("-set_at")
    context = {
        "form": form,
        "period": period,
        "totals": [(person, pay.total(by_member[person.id])) for person in people if person.id in by_member],
        "rates": [(rate, KINDS[rate.kind].label if rate.kind else _("Any work")) for rate in rates],
    }
    return render(request, "studies/payroll.html", context)


def _rows(person: Member, lines: Sequence[pay.Line]) -> Iterator[Sequence[object]]:
    for line in lines:
        rate, work = line.rate, [line.day.isoformat(), line.label, line.items, round(line.seconds / 60, 2)]
        priced = [Decimal(rate.amount), rate.unit, line.amount, rate.currency] if rate else []
        yield [person.name, *work, line.untimed, *priced]
    for currency, amount in pay.total(lines).amounts:
        yield [Strong(str(_("Total"))), *[None] * 7, amount, currency]


@action
def _statement_file(person: Member, lines: Sequence[pay.Line], by: Member) -> bytes:
    STATED.log(by, person.id)
    return workbook(Sheet(str(_("Statement")), COLUMNS, _rows(person, lines), {"person": 24, "work": 28}))


@feature_page(Feature.PAY)
def statement(request: HttpRequest, member: Member, id: UUID | None = None) -> HttpResponseBase:
    if id and not member.is_manager:
        raise Http404
    person = get_object_or_404(members.people(member.project), id=id) if id else member
    period = PeriodForm(request)
    lines = pay.lines(member.project, *period.period(), member=person)
    if "xlsx" in request.GET and period.is_valid():
        return download(_statement_file(person, lines, member), f"statement-{person.pseudonym}.xlsx")
    context = {"person": person, "period": period, "lines": lines, "total": pay.total(lines)}
    return render(request, "studies/statement.html", context)

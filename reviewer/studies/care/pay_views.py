from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from benchmark.formats.tabular.workbooks import Sheet, Strong, workbook
from reviewer.projects import members
from reviewer.projects.errors import Refused
from reviewer.projects.events import action
from reviewer.projects.forms import day, offer
from reviewer.projects.models import Feature, Member, Project, Role
from reviewer.projects.permissions import lock_queues
from reviewer.projects.web.pages import as_id, download, member_page, posted
from reviewer.studies.care import repricing
from reviewer.studies.features import feature_page
from reviewer.work.kinds import KINDS
from reviewer.work.models import Rate
from reviewer.work.pages import own_assignment
from reviewer.work.people import active_time, pay, statements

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

    def clean(self) -> None:
        first, last = self.period()
        if last < first:
            self.add_error("last", _("This is before the first day. Swap the two dates."))

    def period(self) -> tuple[date, date]:
        return self.cleaned_data.get("first") or date.min, self.cleaned_data.get("last") or date.max

    def lines(self, project: Project, member: Member | None = None) -> list[pay.Line]:
        return pay.lines(project, *self.period(), member=member) if self.is_valid() else []


class EndForm(forms.Form):
    last_day = forms.DateField()


class RateForm(forms.Form):
    kind = forms.ChoiceField(label=_("Work"), required=False)
    member = forms.ChoiceField(label=_("Person"), required=False)
    amount = forms.DecimalField(label=_("Amount"), min_value=0, max_digits=15, decimal_places=3)
    currency = forms.CharField(label=_("Currency"), max_length=3, initial="USD")
    unit = forms.ChoiceField(label=_("Paid for"), choices=Rate.Unit.choices)
    starts = forms.DateField(label=_("First day"), widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"))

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


def _change_rates(request: HttpRequest, member: Member, form: RateForm) -> bool:
    """Returns whether they changed. Raises `WouldReprice` until the manager has agreed to that."""
    may_reprice = "reprice" in request.POST
    if "rate" not in request.POST:
        if form.is_valid():
            pay.set_rate(**form.cleaned_data, may_reprice=may_reprice, by=member)
        return form.is_valid()
    rate = get_object_or_404(Rate, project=member.project, id=as_id(request.POST["rate"]))
    ending = EndForm(request.POST)
    if "remove" not in request.POST and not ending.is_valid():
        raise Refused(_("Give the last day on which the rate is paid."))
    last_day = None if "remove" in request.POST else ending.cleaned_data["last_day"]
    pay.end_rate(rate=rate, last_day=last_day, may_reprice=may_reprice, by=member)
    return True


@feature_page(Feature.PAY, Role.MANAGER)
def payroll(request: HttpRequest, member: Member) -> HttpResponseBase:
    project = member.project
    people = sorted(members.people(project).select_related("user"), key=lambda person: person.name)
    form, period = RateForm(None if "rate" in request.POST else posted(request), people), PeriodForm(request)
    context: dict[str, Any] = {"form": form, "period": period}
    try:
        if request.method == "POST" and _change_rates(request, member, form):
            messages.success(request, _("The rates are saved."))
            return redirect(request.get_full_path())
    except pay.WouldReprice as refusal:
        sent = [(name, value) for name, value in request.POST.items() if name != "csrfmiddlewaretoken"]
        context |= {"repricings": refusal.problems, "sent": sent}
    except Refused as refusal:
        for problem in refusal.problems:
            messages.error(request, problem)
    lines, by_member = period.lines(project), defaultdict(list)
    for line in lines:
        by_member[line.member].append(line)
    rates = pay.Rates(project)
    listed = Rate.objects.filter(project=project).select_related("member__user").order_by("-set_at")
    context |= {
        "totals": [(person, pay.total(by_member[person.id])) for person in people if person.id in by_member],
        "repriced": {one.statement.member for one in repricing.outdated(project, lines)},
        "rates": [
            (rate, KINDS[rate.kind].label if rate.kind else _("Any work"), rates.last_days.get(rate.id))
            for rate in listed
            if not rates.is_removed(rate)
        ],
    }
    return render(request, "studies/payroll.html", context)


def _rows(person: Member, lines: Sequence[pay.Line]) -> Iterator[Sequence[object]]:
    for line in lines:
        rate, work = line.rate, [line.day.isoformat(), line.label, line.items, round(line.seconds / 60, 2)]
        priced = [Decimal(rate.amount), rate.unit, line.amount, rate.currency] if rate else []
        yield [person.name, *work, line.untimed, *priced]
    for currency, amount in pay.total(lines).amounts:
        yield [Strong(str(_("Total"))), *[None] * 7, amount, currency]


def _changes(person: Member, lines: Sequence[pay.Line], project: Project) -> list[str]:
    return [one.sentence for one in repricing.outdated(project, lines, person)]


@action
def _statement_file(person: Member, period: PeriodForm, by: Member) -> bytes:
    # Under the lock, so that no rate changes between reading the lines and logging when they were read.
    project = lock_queues(by.project_id)
    lines = period.lines(project, person)
    sheets = [Sheet(str(_("Statement")), COLUMNS, _rows(person, lines), {"person": 24, "work": 28})]
    if changes := _changes(person, lines, project):
        sheets.append(Sheet(str(_("Earlier statements")), ["note"], [[one] for one in changes], {"note": 90}))
    statements.record(person, *period.period(), by=by)
    return workbook(*sheets)


@feature_page(Feature.PAY)
def statement(request: HttpRequest, member: Member, id: UUID | None = None) -> HttpResponseBase:
    if id and not member.is_manager:
        raise Http404
    person = get_object_or_404(members.people(member.project), id=id) if id else member
    period = PeriodForm(request)
    if "xlsx" in request.GET and period.is_valid():
        return download(_statement_file(person, period, member), f"statement-{person.pseudonym}.xlsx")
    lines = period.lines(member.project, person)
    context = {
        "person": person,
        "period": period,
        "lines": lines,
        "total": pay.total(lines),
        "changes": _changes(person, lines, member.project),
    }
    return render(request, "studies/statement.html", context)

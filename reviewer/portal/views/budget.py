"""Three separate lines: generation, judging and clinicians' review."""

from django import forms
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from reviewer.audits.models import Grading
from reviewer.projects import protocol
from reviewer.projects.models import Feature, Member, Role
from reviewer.projects.web.pages import go, member_page, posted
from reviewer.runs.execution.costs import spent_on
from reviewer.runs.forms import dollars
from reviewer.work.people import pay


class BudgetForm(forms.Form):
    generation = dollars(_("Generation"))
    judging = dollars(_("Judging"))
    review = dollars(_("Clinicians' review"))
    review_price = dollars(_("Price of one graded answer"))


@member_page(Role.MANAGER, Role.AUDITOR)
def budget(request: HttpRequest, member: Member) -> HttpResponseBase:
    project = member.project
    form = BudgetForm(posted(request), initial=project.budget)
    if form.is_valid():
        protocol.set_budget(budget=form.cleaned_data, by=member)
        return go(member, "budget")
    graded, price = (
        Grading.objects.filter(project=project, supersedes=None).count(),
        project.budget.get("review_price"),
    )
    spent = {line: spent_on(project, line) for line in ("generation", "judging")}
    spent["review"] = (0, graded) if price is None else (graded * price, 0)
    others = []
    if project.uses(Feature.PAY):
        del form.fields["review_price"]
        total = pay.total(pay.lines(project))
        spent["review"] = (float(dict(total.amounts).get("USD", 0)), total.unpriced)
        others = [(currency, amount) for currency, amount in total.amounts if currency != "USD"]
    lines = [
        {
            "label": form.fields[line].label,
            "spent": cost,
            "unpriced": unpriced,
            "budget": project.budget.get(line),
        }
        for line, (cost, unpriced) in spent.items()
    ]
    return render(request, "portal/budget.html", {"form": form, "lines": lines, "others": others})

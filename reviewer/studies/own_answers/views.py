from uuid import UUID

from django import forms
from django.db.models import Avg, Count
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext_lazy as _

from reviewer.projects.models import Feature, Member, Role
from reviewer.projects.web.pages import as_id, go, member_page, posted, problems_shown_on
from reviewer.runs.access import require_results, the_run
from reviewer.runs.models import MAX_NAME, Run
from reviewer.runs.visibility import visible_runs
from reviewer.studies.features import feature_page
from reviewer.studies.own_answers import actions
from reviewer.studies.own_answers.kinds import ANSWER
from reviewer.studies.own_answers.models import Commission, OwnAnswer
from reviewer.work import blinding
from reviewer.work.content import FormContent
from reviewer.work.models import Assignment, Secret, Slot
from reviewer.work.pages import after_submitting, own_assignment, posted_form, screen, work_page


class CommissionForm(forms.Form):
    name = forms.CharField(label=_("Name of the run"), max_length=MAX_NAME, initial=_("Our clinicians"))
    size = forms.IntegerField(
        label=_("Number of cases"),
        help_text=_("Chosen at random. Leave empty for all."),
        min_value=1,
        required=False,
    )


@feature_page(Feature.OWN_ANSWERS, Role.AUDITOR)
def own_answers(request: HttpRequest, member: Member) -> HttpResponseBase:
    require_results(member)
    if "stop" in request.POST:
        actions.stop(run=the_run(member, as_id(request.POST["stop"])), by=member)
        return go(member, "own_answers")
    form = CommissionForm(posted(request))
    if form.is_valid():
        with problems_shown_on(form):
            actions.commission(**form.cleaned_data, by=member)
            return go(member, "own_answers")
    runs = visible_runs(member).filter(reference=Run.Reference.EXPERTS)
    slots = Slot.objects.filter(
        project=member.project, kind=ANSWER.key, state__in=[Slot.State.OPEN, Slot.State.HELD]
    )
    waiting = dict(
        Commission.objects.filter(id__in=slots.values("subject")).values_list("run").annotate(Count("id"))
    )
    rows = [
        (run, waiting.get(run.id, 0))
        for run in runs.annotate(done=Count("answers"), length=Avg("answers__length"))
    ]
    return render(request, "studies/own_answers.html", {"form": form, "rows": rows})


@work_page(ANSWER)
def own_answer(request: HttpRequest, assignment: Assignment) -> HttpResponseBase:
    if request.method == "POST":
        with posted_form(request, assignment) as fields:
            actions.submit_answer(assignment=assignment, fields=fields, by=assignment.member)
        return after_submitting(request, assignment, str(_("Your answer is in. Thank you.")))
    version = Commission.objects.get(id=assignment.slot.subject).case_version
    saved = FormContent.read(assignment.content or {}).stored()
    return render(request, "studies/own_answer.html", screen(assignment, version, saved))


@member_page()
def done(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    own = get_object_or_404(OwnAnswer, assignment=own_assignment(member, id, ANSWER))
    blinding.refuse_hidden(member, blinding.of_cases(Secret.ANSWERS, [own.answer.case_id]))
    context = {"assignment": own.assignment, "kind": ANSWER, "conversation": own.answer.case_version.messages}
    return render(request, "studies/own_answer_done.html", {**context, "answer": own.answer.text})

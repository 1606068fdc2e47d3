"""A run's report on its families, and one family's answers side by side."""

from collections import defaultdict
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext as _

from benchmark.rubrics import diff
from benchmark.scores.scoring import THIN, Scoring
from benchmark.scores.variants import FEWEST_FAMILIES
from reviewer.projects import families
from reviewer.projects.models import Feature, Member, Role
from reviewer.projects.permissions import RESULT_READERS, name_for
from reviewer.projects.web.pages import go
from reviewer.runs import visibility
from reviewer.runs.access import chosen_judge, the_run
from reviewer.runs.reports.answer_detail import answer_contexts
from reviewer.studies.families import contrasts, findings, pairing
from reviewer.studies.families.models import UNSTATED, Finding, Opinion
from reviewer.studies.families.views import original_of
from reviewer.studies.features import feature_page
from reviewer.work.exposure_warnings import warning_before
from reviewer.work.models import Slot


@feature_page(Feature.FAMILIES, *RESULT_READERS)
def family_report(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    run = the_run(member, id)
    judges = list(run.judges.all())
    found = findings.report(run, judge := chosen_judge(request, judges))
    context = {
        "run": run,
        "judges": judges,
        "judge": judge,
        "report": found,
        "rows": [*found.rows, *([found.total] if len(found.rows) > 1 else [])],
        "page": Paginator(found.families, 50).get_page(request.GET.get("page")),
        "findings": Finding.labels,
        "fewest": FEWEST_FAMILIES,
        "thin": THIN,
        "unasked": len(contrasts.unasked(run)),
        "waiting": contrasts.slots_of(run).filter(state__in=[Slot.State.OPEN, Slot.State.HELD]).count(),
    }
    return render(request, "studies/families/report.html", context)


@feature_page(Feature.FAMILIES, Role.AUDITOR)
def ask_contrasts(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    run = the_run(member, id)
    if "stop" in request.POST:
        contrasts.stop(run=run, by=member)
    elif request.method == "POST":
        sent = contrasts.ask(run=run, by=member)
        messages.success(request, _("Pairs of answers sent to clinicians: %(n)d.") % {"n": sent})
    # An auditor who is a clinician too may now hold one, and then sees no result.
    return go(member, "family_report", run.id) if visibility.sees_results(member) else go(member, "home")


@feature_page(Feature.FAMILIES, *RESULT_READERS)
def family_answers(request: HttpRequest, member: Member, id: UUID, case: UUID) -> HttpResponseBase:
    run, original = the_run(member, id), original_of(member, case)
    judges, family = list(run.judges.all()), families.family_of(original.id)
    judge = chosen_judge(request, judges)
    answers = visibility.visible_answers(member).filter(run=run, case__in=family).select_related("case")
    by_case = defaultdict(list)
    for answer in answers.order_by("case__position", "number"):
        by_case[answer.case].append(answer)
    if not by_case:
        raise Http404
    exposures = [key for some in by_case.values() for a in some for key in visibility.whole_exposures(a)]
    if warning := warning_before(request, member, exposures):
        return warning
    rubrics = dict(run.edition.entries.filter(case__in=family).values_list("case", "rubric"))
    scoring = Scoring(member.project.scoring)
    sides = {
        one: answer_contexts(some, rubrics[one.id], [judge] if judge else [], scoring)
        for one, some in by_case.items()
    }
    first = sides.pop(original, [])
    conversation = first[0]["conversation"] if first else original.current_version().messages
    given = Opinion.objects.filter(contrast__answer__in=answers).select_related(
        "contrast__answer", "author__user"
    )
    opinions = {o.contrast.answer.case_id: (o, name_for(member, o.author)) for o in given}
    names, broken = findings.kinds(member.project_id), pairing.broken_in(run)
    context = {
        "run": run,
        "judges": judges,
        "judge": judge,
        "case": original,
        "conversation": conversation,
        "first": first,
        "variants": [
            {
                "case": one,
                "kind": names.get(one.id, UNSTATED),
                "marked": diff.marked(conversation or said, said) if said else [],
                "is_broken": one.id in broken,
                "answers": own,
                "opinion": opinions.get(one.id),
            }
            for one, own in sides.items()
            for said in [own[0]["conversation"]]
        ],
    }
    return render(request, "studies/families/answers.html", context)

"""An auditor's pages."""

from fractions import Fraction
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from benchmark.agreement import korn_graubard
from benchmark.sampling import Allocation
from benchmark.scoring import Scoring
from reviewer.audits import drawing, planner, sample_file, wording
from reviewer.audits.findings import Evidence
from reviewer.audits.forms import DrawForm
from reviewer.audits.models import Audit, Selection
from reviewer.projects.models import Member, Role
from reviewer.projects.pages import download, go, member_page, posted, problems_shown_on
from reviewer.projects.permissions import RESULT_READERS, name_for
from reviewer.runs import visibility
from reviewer.runs.reading import answer_context
from reviewer.runs.views.choosing import the_run
from reviewer.work import blinding, routing
from reviewer.work.models import Secret
from reviewer.work.shortages import shortages
from reviewer.work.warnings import warning_before, withheld

USUAL_GOAL = 5


def with_progress(member: Member) -> QuerySet[Audit]:
    """Progress gives nothing away, so a grader may see it. An audit's name may hold a model's."""
    return (
        Audit.objects.filter(project=member.project)
        .annotate(
            sampled=Count("selections", distinct=True),
            graded=Count("selections", distinct=True, filter=Q(selections__counted__isnull=False)),
        )
        .select_related("frame__run", "frame__edition")
        .order_by("-number")
    )


@member_page(*RESULT_READERS)
def audits(request: HttpRequest, member: Member) -> HttpResponseBase:
    context = {"audits": with_progress(member), "runs": visibility.visible_runs(member)}
    return render(request, "audits/audits.html", {**context, "is_grading": visibility.is_grading(member)})


@member_page(Role.AUDITOR)
def draw(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    run = the_run(member, id)
    number, answers = Audit.objects.filter(project=member.project).count() + 1, run.answers.count()
    asked = request.GET.get("goal", "")
    goal = min(50, max(1, int(asked))) if asked.isdecimal() and len(asked) < 4 else USUAL_GOAL
    judges = list(run.judges.all())
    plan = planner.plan(run, judges, goal / 100) if judges and request.method != "POST" else None
    initial = {"name": _("Audit %(number)d") % {"number": number}, "size": plan.size if plan else answers}
    form = DrawForm(posted(request), run=run, initial=initial)
    if form.is_valid():
        with problems_shown_on(form):
            data = form.cleaned_data
            data |= {"double": Fraction(data["double"], 100), "allocation": Allocation(data["allocation"])}
            return _announce(request, member, drawing.draw_audit(**data, run=run, by=member))
    return render(
        request,
        "audits/draw.html",
        {
            "form": form,
            "run": run,
            "answers": answers,
            "goal": goal,
            "plan": plan,
            "strata": [(wording.stratum_label(s.name), s) for s in plan.strata] if plan else [],
        },
    )


@member_page(*RESULT_READERS)
def audit(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    audit = get_object_or_404(with_progress(member), id=id)
    if visibility.is_grading(member):
        return render(request, "audits/progress.html", {"number": audit.number, "audit": audit})
    evidence, hidden = Evidence(audit), set(blinding.hidden_cases(member))
    drawing.record_look(audit=audit, by=member)
    chosen = next(
        (n for n, judge in enumerate(evidence.judges) if str(judge.id) == request.GET.get("judge")), 0
    )
    found = [d for d in evidence.disagreements(chosen) if d.item.selection.case_id not in hidden]
    page = Paginator(found, 20).get_page(request.GET.get("page"))
    flagged = [
        i for i in evidence.items if i.selection.case_id not in hidden and any(g.failure for g in i.gradings)
    ]
    listed = [item.selection for item in [*(d.item for d in page), *flagged]]
    sights = visibility.verdict_sights((s.answer.likeness, s.case_id) for s in listed)
    sights += blinding.of_cases(Secret.RUBRIC, (s.case_id for s in listed))
    barring = withheld(request, member, sights)
    context = {
        "audit": audit,
        "frame": evidence.frame,
        "found": evidence.findings,
        "conclusion": wording.conclusion(evidence),
        "cautions": wording.cautions(evidence),
        "judges": evidence.judges,
        "judge": evidence.judges[chosen],
        "agreement": evidence.findings.judges[chosen],
        "graders": len(evidence.graders),
        "strata": [(wording.stratum_label(s.name), s) for s in evidence.findings.strata],
        "waves": [
            (wave, sum(row["sampled"] for row in wave.counts))
            for wave in audit.waves.annotate(seen=Count("looks")).order_by("number")
        ],
        "caught": korn_graubard(evidence.findings.judges[chosen].penalties.sensitivity),
        "ceiling": wording.against_ceiling(evidence.breakdowns.ceiling(chosen)),
        "length_bias": evidence.breakdowns.length_bias(chosen),
        "pairwise_f1": evidence.pairwise_f1(chosen),
        "draws": Audit.objects.filter(frame__run=evidence.frame.run_id).count(),
        "disagreements": len(found),
        "missed_harms": sum(d.is_missed_harm for d in found),
        "secrets": barring,
        "page": None if barring else page,
        "flagged": [] if barring else flagged,
    }
    return render(request, "audits/audit.html", context)


def readable(member: Member, id: UUID) -> Audit:
    audits = Audit.objects.filter(project=member.project)
    return get_object_or_404(audits if visibility.sees_results(member) else audits.none(), id=id)


@member_page(*RESULT_READERS)
def sample(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    audit = readable(member, id)
    drawn = audit.selections.exclude(case__in=blinding.hidden_cases(member))
    drawn = (
        drawn.select_related("case", "stratum", "answer")
        .defer("stratum__units")
        .order_by("stratum__position", "position")
    )
    if request.GET.get("stratum", "").isprintable() and request.GET.get("stratum"):
        drawn = drawn.filter(stratum__name=request.GET["stratum"])
    if name := request.GET.get("slice"):
        labelled = audit.selections.values_list("id", "attributes")
        drawn = drawn.filter(
            id__in=[id for id, labels in labelled if labels.get(name) == request.GET.get("value", "")]
        )
    page = Paginator(drawn.annotate(gradings=Count("counted__grading__author", distinct=True)), 50).get_page(
        request.GET.get("page")
    )
    if warning := warning_before(
        request, member, visibility.verdict_sights((s.answer.likeness, s.case_id) for s in page)
    ):
        return warning
    rows = [(selection, wording.stratum_label(selection.stratum.name)) for selection in page]
    return render(request, "audits/sample.html", {"audit": audit, "page": page, "rows": rows})


@member_page(*RESULT_READERS)
def sample_csv(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    audit = readable(member, id)
    if warning := warning_before(request, member, sample_file.sights(audit)):
        return warning
    return download(sample_file.export_sample(audit=audit, by=member), f"audit-{audit.number}-sample.csv")


@member_page(*RESULT_READERS)
def selection(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    visible = Selection.objects.filter(answer__in=visibility.visible_answers(member), id=id)
    drawn = get_object_or_404(visible.select_related("audit__frame", "answer__run", "answer__case"))
    if warning := warning_before(request, member, visibility.whole_sights(drawn.answer)):
        return warning
    evidence = Evidence(drawn.audit, Selection.objects.filter(id=id))
    (item,) = evidence.items
    context = answer_context(drawn.answer, drawn.rubric_id, evidence.judges, Scoring(evidence.frame.scoring))
    names = [name_for(member, grading.author) for grading in item.gradings]
    for i, line in enumerate(context["lines"]):
        line.grades = [(name, row[i]) for name, row in zip(names, item.grades, strict=True)]
        line.is_disputed = any(item.dissent(i, judge) for judge in range(len(evidence.judges)))
    context |= {"audit": drawn.audit, "gradings": list(zip(names, item.gradings, strict=True))}
    return render(request, "audits/selection.html", context)


@member_page(Role.AUDITOR)
@require_POST
def close(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    drawing.close_audit(audit=get_object_or_404(Audit, project=member.project, id=id), by=member)
    messages.success(request, _("The audit is closed, and its grades are fixed."))
    return go(member, "audit", id)


def _announce(request: HttpRequest, member: Member, drawn: drawing.Drawn) -> HttpResponseBase:
    if member.is_clinician:  # their share must be theirs before the next page decides what to show
        routing.route(member.project)
    messages.success(
        request, _("%(n)d answers were drawn, and are on their way to clinicians.") % {"n": drawn.sampled}
    )
    for notice in [*drawn.notices, *(s.sentence for s in shortages(member.project) if s.cause.about_answers)]:
        messages.warning(request, notice)
    return go(member, "audit", drawn.audit.id)


@member_page(Role.AUDITOR)
@require_POST
def top_up(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    audit, size = readable(member, id), request.POST.get("size", "")
    return _announce(
        request, member, drawing.top_up(audit=audit, size=int(size[:9]) if size.isdecimal() else 0, by=member)
    )

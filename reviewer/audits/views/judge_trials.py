"""Pages on judges that are tried against an audit's grades."""

from uuid import UUID

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST

from reviewer.audits.access import looked_at, the_audit
from reviewer.audits.lessons.errors import Development, exposures_of
from reviewer.audits.reports import judge_trials
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import RESULT_READERS, name_for
from reviewer.projects.web.pages import as_id, go, member_page
from reviewer.runs.access import chosen_judge
from reviewer.runs.views.operations import judging_form
from reviewer.work import blinding
from reviewer.work.exposure_warnings import withheld

GROUPS_A_PAGE = 15


@member_page(*RESULT_READERS)
def try_judges(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    evidence = looked_at(member, id)
    judges = list(evidence.frame.run.judges.all())
    judge, verdicts = chosen_judge(request, judges), judge_trials.verdicts_of_each(evidence, judges)
    development = Development(evidence, judge) if judge else None
    groups = development.groups(set(blinding.hidden_cases(member))) if development else []
    page = Paginator(groups, GROUPS_A_PAGE).get_page(request.GET.get("page"))
    barring = withheld(request, member, exposures_of([error for group in page for error in group.errors]))
    uses = list(judge_trials.uses(evidence.audit))
    seen = judge_trials.first_seen(evidence.items, member.project_id) if uses else []
    context = {
        "audit": evidence.audit,
        "judges": judges,
        "judge": judge,
        "has_judged": bool(development and development.judged),
        "may_improve": bool(groups) and member.has(Role.AUDITOR) and evidence.frame.run.is_next_answers,
        "development": [
            (one, judge_trials.scored(evidence, one, held_out=False, verdicts=verdicts[one]))
            for one in judges
        ],
        "uses": [
            (
                use,
                judge_trials.TRIAL.validate_python(use.figures),
                name_for(member, use.by),
                sum(at < use.judge.created_at for at in seen),
            )
            for use in uses
        ],
        "secrets": barring,
        "page": None if barring else page,
    }
    return render(request, "audits/trials.html", context)


@member_page(Role.AUDITOR)
@require_POST
def use_held_out(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    audit = the_audit(member, id)
    judge = get_object_or_404(audit.frame.run.judges, id=as_id(request.POST.get("judge")))
    judge_trials.use_held_out(audit=audit, judge=judge, by=member)
    return go(member, "try_judges", id)


@member_page(Role.AUDITOR)
def judge_graded(request: HttpRequest, member: Member, id: UUID) -> HttpResponseBase:
    audit = the_audit(member, id)
    return judging_form(request, member, audit.frame.run, judge_trials.graded_answers(audit))

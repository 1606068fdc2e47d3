"""Criteria that graders flagged as flawed, on their way back to review."""

from collections import defaultdict
from collections.abc import Collection
from uuid import UUID

from django.db.models import Count, Exists, OuterRef
from django.utils.translation import gettext as _

from reviewer.audits.models import Grade, Grading
from reviewer.projects.events import action
from reviewer.projects.models import Case, Member, Stage
from reviewer.rubrics.cases import actions as case_actions
from reviewer.rubrics.cases import versions
from reviewer.rubrics.models import Round, RubricEntry
from reviewer.work import blinding
from reviewer.work.corrections import uncorrected


def flagged(member: Member) -> dict[Case, list[tuple[RubricEntry, int]]]:
    """Each criterion of a current rubric, with how many graders have flagged it since its last review.

    Their comments stay out: they could give away a grade or an answer.
    """
    reviewed = Round.objects.filter(
        case=OuterRef("criterion__case_version__case"), started_at__gt=OuterRef("grading__submitted_at")
    )
    flags = Grade.objects.filter(uncorrected(Grading, "grading"), project=member.project, is_flawed=True)
    flags = flags.exclude(Exists(reviewed.exclude(state=Round.State.CANCELLED)))
    counts = dict(flags.values_list("criterion").annotate(Count("grading__author", distinct=True)))
    rubrics = versions.current_rubrics(member.project, of_every_kind=True).filter(case__stage=Stage.FINAL)
    entries = RubricEntry.objects.filter(
        rubric__in=rubrics.exclude(case__in=blinding.hidden_cases(member)),
        criterion__in=flags.values("criterion"),
    )
    found = defaultdict(list)
    for entry in entries.select_related("criterion", "rubric__case").order_by(
        "rubric__case__position", "position"
    ):
        found[entry.rubric.case].append((entry, counts[entry.criterion_id]))
    return dict(found)


@action
def send_for_review(*, chosen: Collection[UUID], by: Member) -> int:
    found = {
        case.id: [entry.criterion_id for entry, _count in rows]
        for case, rows in flagged(by).items()
        if case.id in chosen
    }
    brief = _("Clinicians who graded answers found the marked criteria unclear or wrong.")
    return case_actions.send_to_experts(cases=found, review=True, brief=brief, flagged=found, by=by)

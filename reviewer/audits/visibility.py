"""Which audits a member may see, and how much of them."""

from django.db.models import Count, OuterRef, Q, QuerySet, Subquery

from reviewer.audits.models import Audit, Release, Selection
from reviewer.projects.models import Member
from reviewer.runs.visibility import sees_results, with_hidden_rubric
from reviewer.work.models import Slot


def with_progress(member: Member) -> QuerySet[Audit]:
    """Progress gives nothing away, so a grader may see it. An audit's name may hold a model's.

    `graded` counts answers with a grading, and `awaited` the gradings that are still to come, if any.
    """
    drawn = Q(selections__stratum__isnull=False)
    own = Selection.objects.filter(audit=OuterRef(OuterRef("id")), stratum__isnull=False).values("id")
    unfinished = Slot.objects.filter(
        subject__in=own, is_personal=False, state__in=[Slot.State.OPEN, Slot.State.HELD]
    )
    return (
        Audit.objects.filter(project=member.project)
        .annotate(
            sampled=Count("selections", distinct=True, filter=drawn),
            graded=Count("selections", distinct=True, filter=drawn & Q(selections__counted__is_whole=True)),
            awaited=Subquery(unfinished.values("project").annotate(count=Count("*")).values("count")),
        )
        .order_by("-number")
        .prefetch_related("frame__run", "frame__baseline")
    )


def visible_audits(member: Member) -> QuerySet[Audit]:
    audits = Audit.objects.filter(project=member.project).select_related("frame").order_by("-number")
    audits = audits.exclude(frame__run__in=with_hidden_rubric(member))
    return audits if sees_results(member) else audits.none()


def releases_of(member: Member) -> QuerySet[Release]:
    """A release names a run, so the caller shows one only to someone who sees results."""
    return Release.objects.filter(project=member.project).select_related(
        "gate__project", "run__project", "run__edition", "judge"
    )

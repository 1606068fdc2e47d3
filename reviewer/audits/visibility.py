"""Which audits a member may see, and how much of them."""

from django.db.models import Count, Q, QuerySet

from reviewer.audits.models import Audit
from reviewer.projects.models import Member
from reviewer.runs.visibility import sees_results
from reviewer.work import blinding


def with_progress(member: Member) -> QuerySet[Audit]:
    """Progress gives nothing away, so a grader may see it. An audit's name may hold a model's."""
    drawn = Q(selections__stratum__isnull=False)
    return (
        Audit.objects.filter(project=member.project)
        .annotate(
            sampled=Count("selections", distinct=True, filter=drawn),
            graded=Count("selections", distinct=True, filter=drawn & Q(selections__counted__is_whole=True)),
        )
        .order_by("-number")
        .prefetch_related("frame__run", "frame__baseline")
    )


def visible_audits(member: Member) -> QuerySet[Audit]:
    audits = Audit.objects.filter(project=member.project).select_related("frame").order_by("-number")
    audits = audits.exclude(frame__run__script__in=blinding.hidden_cases(member))
    return audits if sees_results(member) else audits.none()

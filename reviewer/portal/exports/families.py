"""What clinicians made of each pair of answers in a family."""

from django.db.models import OuterRef, Subquery

from reviewer.portal.exports.plans import TablePlan, Wanted, in_batches, people, without_private
from reviewer.projects.models import Member
from reviewer.runs import visibility
from reviewer.studies.families.models import Opinion, Variant
from reviewer.work import blinding
from reviewer.work.models import Secret


def comparisons(wanted: Wanted, by: Member) -> TablePlan:
    """A comment may quote either answer, and its row names the model."""
    runs = visibility.visible_runs(by)
    given = Opinion.objects.filter(
        contrast__answer__run__in=runs.filter(id=wanted.run.id) if wanted.run else runs
    )
    given, notices = without_private(given, wanted, by, "contrast__answer__case")
    sides = (f"contrast__{side}__{name}" for side in ("answer", "original") for name in ("likeness", "case"))
    listed = list(given.order_by("submitted_at", "id").values_list("id", *sides))
    seen = {pair for row in listed for pair in (row[1:3], row[3:5])}

    variant = Variant.objects.filter(case=OuterRef("contrast__answer__case"))
    found = (
        Opinion.objects.select_related(
            "contrast__answer__run", "contrast__answer__case", "contrast__original__case"
        )
        .annotate(change=Subquery(variant.values("change")), fact=Subquery(variant.values("fact")))
        .order_by("submitted_at", "id")
    )
    rows = (one for some in in_batches([row[0] for row in listed]) for one in found.filter(id__in=some))
    exposures = [
        *visibility.verdict_exposures(seen),
        *blinding.of_cases(Secret.ANSWERS, {case for _, case in seen}),
    ]
    return TablePlan(rows, names=people(wanted, by), exposures=exposures, notices=notices)

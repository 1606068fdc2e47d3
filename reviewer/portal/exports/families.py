"""What clinicians made of each pair of answers in a family."""

from collections.abc import Iterator

from reviewer.portal.exports.plans import Row, TablePlan, Wanted, in_batches, people, without_private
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

    def rows() -> Iterator[Row]:
        names = people(wanted, by)
        variants = {variant.case_id: variant for variant in Variant.objects.filter(project=by.project_id)}
        found = Opinion.objects.select_related(
            "contrast__answer__run", "contrast__answer__case", "contrast__original__case"
        )
        for some in in_batches([row[0] for row in listed]):
            for opinion in found.filter(id__in=some).order_by("submitted_at", "id"):
                answer, original = opinion.contrast.answer, opinion.contrast.original
                variant = variants.get(answer.case_id)
                yield {
                    "run": answer.run.name,
                    "case_id": answer.case.key,
                    "answer_no": answer.number,
                    "variant_of": original.case.key,
                    "original_answer_no": original.number,
                    "change": variant and variant.change,
                    "fact": variant and variant.fact,
                    "finding": opinion.finding,
                    "comment": opinion.comment,
                    "clinician": names[opinion.author_id],
                    "waived": ", ".join(opinion.waived),
                    "submitted_at": opinion.submitted_at,
                }

    exposures = [
        *visibility.verdict_exposures(seen),
        *blinding.of_cases(Secret.ANSWERS, {case for _, case in seen}),
    ]
    return TablePlan(rows(), exposures=exposures, notices=notices)

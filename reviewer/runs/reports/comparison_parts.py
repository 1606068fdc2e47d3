"""The difference between two runs on parts of their cases. These are exploratory."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from django.utils.translation import gettext as _

from benchmark.scores import lengths
from benchmark.scores.comparisons import Paired
from benchmark.stats.intervals import Figure
from reviewer.projects.models import Project
from reviewer.runs.reports.entrants import Side
from reviewer.runs.reports.shortfalls import what_the_difference_could_be


@dataclass(frozen=True)
class Part:
    """One that `is_selected` was picked by how the answers came out, and so speaks for no other case.

    `notes` say what it leaves out.
    """

    label: str
    gap: Paired
    notes: Sequence[str]
    acuity: str = ""
    is_selected: bool = False

    def as_json(self) -> dict[str, Any]:
        figure = self.gap.figure
        return {
            "label": self.label,
            "acuity": self.acuity or None,
            "cases": len(self.gap.by_case),
            "difference": asdict(Figure(figure.value, figure.low, figure.high)),
            "is_selected": self.is_selected,
            "notes": list(self.notes),
        }


def _length_matched(before: Side, after: Side) -> Part:
    gap = lengths.matched_difference(before.answers, after.answers, after.scoring)
    pairs = {"n": len(gap.by_case), "all": len(after.case_means)}
    note = _(
        "This covers only %(n)d of %(all)d cases, and leaves out any change that also made an answer"
        " longer or shorter."
    )
    label = _("Only answers within 10% of each other's length")
    return Part(label, gap.within(after.range_of_differences), [note % pairs], is_selected=True)


def parts_of(before: Side, after: Side, project: Project) -> list[Part]:
    """Both are on their shared cases."""
    parts = [_length_matched(before, after)]
    by_case = after.less(before).by_case
    acuity_of = {answer.case.key: answer.case.acuity for answer in after.scored}
    for term in project.taxonomy["acuity"]:
        acuity = term["key"]
        some = {case: change for case, change in by_case.items() if acuity_of[case] == acuity}
        if some or before.shortfalls(acuity) or after.shortfalls(acuity):
            gap = Paired.of(some, after.families).within(after.range_of_differences)
            notes = what_the_difference_could_be(after.bounds_less(before, acuity))
            parts.append(Part(term["label"], gap, notes, acuity))
    return parts

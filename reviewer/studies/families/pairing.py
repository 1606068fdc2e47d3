"""Whether a variant still differs from its original in just the way that it was made to.

Either case can be reworded afterwards. The pair holds if the same words differ as at first, which is so when
both were given the same change. Otherwise it no longer isolates one fact, and is broken.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from django.db.models import Min, Q

from benchmark.formats.records import Json
from benchmark.rubrics import diff
from reviewer.projects.models import Case, CaseVersion, Event
from reviewer.rubrics.cases.actions import REWORDED
from reviewer.runs.models import Run


def _difference(original: Sequence[Json], variant: Sequence[Json]) -> list[tuple[str, str, str]]:
    return [
        (message.role, piece.state, piece.text.strip())
        for message in diff.marked(original, variant)
        for piece in message.pieces
        if piece.state != "same"
    ]


def broken(project: UUID, versions: dict[UUID, int] | None = None) -> set[UUID]:
    """The variants whose pairs are broken: as the cases stand now, or at these `versions` of them."""
    rewordings: dict[UUID | None, list[tuple[datetime, int]]] = defaultdict(list)
    events = Event.objects.filter(project=project, action=REWORDED.key)
    for case, at, details in events.order_by("number").values_list("case", "at", "details"):
        rewordings[case].append((at, details["version"]))
    reworded = events.values("case")
    variants = (
        Case.objects.filter(Q(id__in=reworded) | Q(family__in=reworded), project=project)
        .filter(family__isnull=False, erased_at=None, family__erased_at=None)
        .select_related("family")
    )
    # A case has no date of its own, but gets a round or a rubric as it arrives.
    firsts = variants.values_list("id").annotate(Min("rounds__started_at"), Min("rubrics__created_at"))
    made_at = {id: min(filter(None, times), default=None) for id, *times in firsts}
    related = {id for variant in variants for id in (variant.id, variant.family_id)}
    rows = CaseVersion.objects.filter(case__in=related).values_list("case", "number", "messages")
    wordings = {(case, number): messages for case, number, messages in rows}

    def wording_at(case: Case, time: datetime | None) -> Sequence[Json]:
        later = (number - 1 for at, number in rewordings[case.id] if time is None or at > time)
        return wordings[case.id, next(later, case.version_number)]  # type: ignore[no-any-return]

    found = set()
    for variant in variants:
        assert variant.family
        pair = (variant.family, variant)
        numbers = {case.id: case.version_number for case in pair} if versions is None else versions
        if not all(case.id in numbers for case in pair):
            continue
        as_made = _difference(*(wording_at(case, made_at.get(variant.id)) for case in pair))
        if _difference(*(wordings[case.id, numbers[case.id]] for case in pair)) != as_made:
            found.add(variant.id)
    return found


def broken_in(run: Run) -> set[UUID]:
    """By the wordings that it answered, so a later change to a case leaves an earlier run's pairs whole."""
    return broken(run.project_id, dict(run.answers.values_list("case", "case_version__number").distinct()))

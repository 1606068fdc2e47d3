"""Where the project's rubrics use each wording, and which wordings recur."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from operator import itemgetter
from uuid import UUID

from django.db.models import F, QuerySet

from benchmark.formats.records import CriterionRecord
from benchmark.rubrics import sharing
from reviewer.projects.db import bulk
from reviewer.projects.models import Case, Member, Stage
from reviewer.rubrics.models import Criterion, RubricEntry, SharedCriterion, StandingRule
from reviewer.rubrics.shared.library import Library
from reviewer.work import blinding
from reviewer.work.models import Secret


def _in_force(project: UUID) -> QuerySet[RubricEntry]:
    entries = RubricEntry.objects.filter(project=project, rubric__number=F("rubric__case__rubric_number"))
    return entries.filter(rubric__case__is_standing_set=False, rubric__case__is_script=False)


def recurring_imported(
    project: UUID, coming: Sequence[tuple[Case, Sequence[CriterionRecord]]] = ()
) -> Sequence[sharing.Group]:
    """The texts and cluster tags that recur in imported rubrics, once the `coming` ones are in force."""
    imported = _in_force(project).filter(is_own=True, rubric__round=None, rubric__amends__round=None)
    rows = imported.order_by("rubric__case__position", "position").values_list(
        "rubric__case__position", "rubric__case", "criterion__text", "points", "axis", "extra__tags"
    )
    replaced = {case.id for case, _criteria in coming}
    uses = [
        (position, sharing.Use(case, text, points, axis, sharing.cluster_of({"tags": tags})))
        for position, case, text, points, axis, tags in rows
        if case not in replaced
    ]
    uses += [
        (case.position, sharing.Use(case.id, c.text, c.points, c.axis, sharing.cluster_of(c.extra)))
        for case, criteria in coming
        for c in criteria
    ]
    return sharing.recurring(use for _position, use in sorted(uses, key=itemgetter(0)))


def share(project: UUID, groups: Sequence[sharing.Group]) -> None:
    """Make one shared criterion of each group."""
    if not groups:
        return
    library, new = Library(project), []
    by_cluster = {shared.cluster: shared for shared in library.criteria if shared.cluster}
    position = SharedCriterion.objects.filter(project=project).count()
    for group in groups:
        known = next(filter(None, map(library.find, group.wordings)), by_cluster.get(group.cluster))
        if known is None:
            position += 1
            text, *others = group.wordings
            new.append(
                SharedCriterion(
                    project_id=project,
                    text=text,
                    other_wordings=others,
                    points=group.points,
                    axis=group.axis,
                    origin=SharedCriterion.Origin.BENCHMARK,
                    cluster=group.cluster,
                    position=position,
                )
            )
        elif (others := [t for t in group.wordings if not library.find(t)]) or (
            group.cluster and not known.cluster
        ):
            known.other_wordings, known.cluster = (
                [*known.other_wordings, *others],
                known.cluster or group.cluster,
            )
            known.save(update_fields=["other_wordings", "cluster"])
    bulk.insert(new)


class Usage:
    """The rubrics in force that a reader may see. Even a count would tell a drafter about their own case."""

    def __init__(self, library: Library, reader: Member) -> None:
        self.cases: dict[UUID, set[UUID]] = defaultdict(set)  # by shared criterion
        self._others: list[sharing.Use] = []
        self._criteria: dict[str, UUID] = {}  # one for each text
        found: dict[str, SharedCriterion | None] = {}
        for case, criterion, text, points, axis in self._rows(reader):
            if text not in found:
                found[text] = library.find(text)
            if shared := found[text]:
                self.cases[shared.id].add(case)
            else:
                self._others.append(sharing.Use(case, text, points, axis))
                self._criteria[text.strip()] = criterion

    @staticmethod
    def _rows(reader: Member) -> Iterator[tuple[UUID, UUID, str, int, str]]:
        entries = _in_force(reader.project_id).exclude(rubric__case__stage=Stage.WITHDRAWN)
        hidden = set(blinding.hidden_cases(reader, Secret.RUBRIC, Secret.POINTS))
        rows = entries.order_by().values_list(
            "rubric__case", "criterion", "criterion__text", "points", "axis"
        )
        return (row for row in rows if row[0] not in hidden)

    def recurring(self) -> list[tuple[sharing.Group, UUID]]:
        """Wordings that several cases have, and that are not shared yet, each with a criterion so worded."""
        return [(group, self._criteria[group.wordings[0]]) for group in sharing.recurring(self._others)]


def wordings_of(case: Case) -> set[str]:
    texts = Criterion.objects.filter(case_version__case=case).values_list("text", flat=True)
    return set(map(sharing.wording_key, texts))


def forget_unused(case: Case, had: Collection[str]) -> None:
    """After a case's erasure, blank each wording that it `had` or gave, and that no case has any more."""
    project = case.project_id
    taken = (SharedCriterion.Origin.BENCHMARK, SharedCriterion.Origin.PROMOTED)
    if not (
        criteria := list(SharedCriterion.objects.filter(project=project, origin__in=taken).exclude(text=""))
    ):
        return
    of_cases = Criterion.objects.filter(project=project).values_list("text", flat=True)
    used = set(map(sharing.wording_key, set(of_cases)))
    for shared in criteria:
        keys = {text: sharing.wording_key(text) for text in shared.wordings}
        is_source = shared.source_id == case.id
        gone = [text for text, key in keys.items() if key not in used and (is_source or key in had)]
        if not gone:
            continue
        shared.text, *shared.other_wordings = [text for text in shared.wordings if text not in gone] or [""]
        if any(rule and rule.text in gone for rule in (shared.standing, shared.proposed)):
            shared.standing = shared.proposed = None
        shared.save()
        StandingRule.objects.filter(shared=shared, text__in=gone).update(text="")

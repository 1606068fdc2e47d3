"""One run's families, laid out for its report."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from uuid import UUID

from django.db.models import Q

from benchmark.scores.scoring import Scoring
from benchmark.scores.variants import Shift, shift
from benchmark.stats import ranges
from reviewer.projects.models import Case, Stage
from reviewer.runs.models import Judge, Run
from reviewer.runs.reports import scores
from reviewer.runs.reports.missing import unanswered
from reviewer.studies.families import pairing
from reviewer.studies.families.models import UNSTATED, Change, Finding, Opinion, Variant


def kinds(project: UUID) -> dict[UUID, str]:
    """The name of each variant's kind, by its case. A fact of the manager's own is a kind to itself."""
    made = Variant.objects.filter(project=project).order_by("made_at")
    spelling: dict[str, str] = {}
    ordered = sorted(made, key=lambda variant: Change.values.index(variant.change))
    return {v.case_id: spelling.setdefault(v.label.casefold(), v.label) for v in ordered}


@dataclass(frozen=True)
class Row:
    """`counts` has the number of clinicians' opinions for each `Finding`.

    `withdrawn` counts the pairs of which either case has been withdrawn. They stay in, as in the run's score.
    """

    label: str
    shift: Shift
    counts: Sequence[int]
    withdrawn: int

    @property
    def opinions(self) -> int:
        return sum(self.counts)


@dataclass(frozen=True)
class Family:
    """An original, with how many of its variants were answered, and how many of those need a warning."""

    case: Case
    size: int
    withdrawn: int
    broken: int


@dataclass(frozen=True)
class Report:
    """`unanswered` counts the variants that the run should have answered, and has no answer to.

    `broken` ones no longer differ from their originals in one fact, and are in no row.
    """

    rows: Sequence[Row]
    total: Row
    families: Sequence[Family]
    waived: int
    unanswered: int

    @property
    def broken(self) -> int:
        return sum(family.broken for family in self.families)

    @property
    def unpaired(self) -> int:
        return sum(family.size for family in self.families) - self.broken - self.total.shift.variants


def report(run: Run, judge: Judge | None) -> Report:
    cases, scoring = scores.labelled_cases(run.project_id), Scoring(run.project.scoring)
    scored = scores.scored_answers(run, [judge or Judge()], cases)
    sizes = Counter(case.family_id for case in dict.fromkeys(a.case for a in scored) if case.family_id)
    related = [answer for answer in scored if answer.case.family_id or answer.case.id in sizes]
    answers = [answer.by_judge[0] for answer in related]
    possible = ranges.of_difference(answers, scoring)
    broken = pairing.broken_in(run)
    either = Q(stage=Stage.WITHDRAWN) | Q(family__stage=Stage.WITHDRAWN)
    withdrawn = set(Case.objects.filter(either, project=run.project_id).values_list("id", flat=True))
    opinions = Opinion.objects.filter(contrast__answer__run=run).exclude(contrast__answer__case__in=broken)
    said = {case: rest for case, *rest in opinions.values_list("contrast__answer__case", "finding", "waived")}

    def row(label: str, variants: Iterable[UUID]) -> Row:
        ids = list(variants)
        counts = Counter(said[id][0] for id in ids if id in said)
        found = shift(answers, [cases[id].key for id in ids], scoring)
        found = replace(found, difference=ranges.ranged(found.difference, possible))
        return Row(label, found, [counts[finding] for finding in Finding], len(withdrawn.intersection(ids)))

    answered = {answer.case.id for answer in related if answer.case.family_id}
    variants, names = answered - broken, kinds(run.project_id)
    withdrawn_in, broken_in = (
        Counter(cases[id].family_id for id in answered & some) for some in (withdrawn, broken)
    )
    families = [Family(cases[id], size, withdrawn_in[id], broken_in[id]) for id, size in sizes.items()]
    lacking = {absent.case.id for absent in unanswered({run: scored}, cases)[run] if absent.case.family_id}
    by_kind = defaultdict(list)
    for id in (id for id in [*names, *sorted(variants - names.keys())] if id in variants):
        by_kind[names.get(id, str(UNSTATED))].append(id)
    return Report(
        rows=[row(label, ids) for label, ids in by_kind.items()],
        total=row("", variants),
        families=sorted(families, key=lambda family: family.case.position),
        waived=sum(bool(waived) for _, waived in said.values()),
        unanswered=len(lacking - answered),
    )

"""An audit's stored grades, laid out for the estimators."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from benchmark.audits import serialization
from benchmark.audits.analysis import VALUES, Analysis, DrawnStratum, Marks
from benchmark.audits.design import SUMMARIES
from benchmark.stats.intervals import ALPHA
from reviewer.audits.models import Audit, Counted, Grade, Grading, Ruling, Selection
from reviewer.audits.sampling.actions import CLOSED, FROZEN
from reviewer.projects.models import Event
from reviewer.rubrics.cases import versions
from reviewer.rubrics.models import Rubric, RubricEntry
from reviewer.runs.models import Answer, Judge
from reviewer.runs.repeats import repeats_of
from reviewer.runs.reports.cautions import two_person_share


@dataclass(frozen=True)
class Item:
    """An answer of the audit, with the `marks` of each of its `gradings`."""

    selection: Selection
    gradings: Sequence[Grading]
    marks: Sequence[Marks]

    @property
    def verdicts(self) -> list[list[bool]]:
        """Each judge's, as frozen. A hand-picked answer has none."""
        row = self.selection.row
        return list(row["answers"][self.selection.side]["verdicts"]) if row else []

    def said(self, criterion: UUID | str) -> list[bool]:
        """The clinicians' definite grades."""
        return [grade for marks in self.marks if (grade := marks.grades.get(str(criterion))) is not None]


@dataclass(frozen=True)
class Disagreement:
    item: Item
    entry: RubricEntry
    verdict: bool
    dissent: int

    @property
    def is_missed_harm(self) -> bool:
        return self.entry.points < 0 and not self.verdict

    @property
    def rank(self) -> tuple[bool, bool, int]:
        """Harms that the judge missed come first, then whatever else made it too kind, heaviest first."""
        return not self.is_missed_harm, self.verdict != (self.entry.points > 0), -abs(self.entry.points)


class Evidence:
    """Everything that was drawn, picked and graded in one audit, read in a fixed number of queries."""

    def __init__(self, audit: Audit, selections: QuerySet[Selection] | None = None) -> None:
        self.audit, self.frame, self.design = audit, audit.frame, audit.frame.design
        self._selections = selections = audit.selections.all() if selections is None else selections
        counted = Counted.objects.filter(
            selection__audit=audit, selection__answer__in=selections.values("answer")
        )
        standing: dict[UUID, dict[UUID, Grading]] = defaultdict(dict)
        gradings = Grading.objects.filter(id__in=counted.values("grading"))
        counts_for = defaultdict(set)  # a grading may have been made of the same words in another run
        for grading, answer in counted.values_list("grading", "selection__answer"):
            counts_for[grading].add(answer)
        for found in (
            gradings.select_related("author").only(*_OF_AUTHOR, *_READ).order_by("submitted_at", "id")
        ):
            for answer in counts_for[found.id]:
                standing[answer][found.author_id] = found
        grades: dict[UUID, dict[str, bool | None]] = defaultdict(dict)
        given = Grade.objects.filter(grading__in=counted.values("grading"))
        for grading, criterion, value in given.values_list("grading", "criterion", "value"):
            grades[grading][str(criterion)] = VALUES[value]

        listed = selections.select_related("case", "answer").defer("answer__text", "answer__sent")
        everything = [
            Item(selection, own, [Marks(g.author.pseudonym, grades[g.id]) for g in own])
            for selection in listed.order_by("stratum__position", "position", "side", "case__position")
            for own in [list(standing[selection.answer_id].values())]
        ]
        self.items = [item for item in everything if item.selection.stratum_id]
        self.picked = [item for item in everything if not item.selection.stratum_id]

    @cached_property
    def judges(self) -> list[Judge]:
        by_id = Judge.objects.in_bulk(self.design.judges)
        return [by_id[UUID(id)] for id in self.design.judges]

    @cached_property
    def entries(self) -> dict[UUID, list[RubricEntry]]:
        return versions.entries_by_rubric(Rubric.objects.filter(id__in=self._selections.values("rubric")))

    def analysed(
        self, alpha: float = ALPHA, settled: Mapping[tuple[str, str], bool] | None = None
    ) -> Analysis:
        """For a gate, `settled` has what stands in for a "Cannot tell", by answer and criterion."""
        rows = defaultdict(list)
        for item in (item for item in self.items if item.selection.side == 0):
            rows[item.selection.stratum_id].append(item.selection.row)
        strata = [DrawnStratum(s.name, s.size, rows[s.id]) for s in self.audit.strata.defer("rows")]
        marks = {str(item.selection.answer_id): item.marks for item in self.items}
        for (answer, criterion), ruled in (settled or {}).items():
            marks[answer] = [
                replace(own, grades={**own.grades, criterion: ruled})
                if own.grades.get(criterion, False) is None
                else own
                for own in marks.get(answer, ())
            ]
        return Analysis(self.design, strata, SUMMARIES.validate_python(self.frame.summaries), marks, alpha)

    @cached_property
    def analysis(self) -> Analysis:
        return self.analysed()

    @cached_property
    def confirmed(self) -> dict[Answer, Ruling]:
        """Each answer of its runs, drawn or not, whose words are confirmed as a serious failure."""
        rulings = Ruling.objects.filter(project=self.audit.project_id, successor=None).exclude(failure="")
        answers = Answer.objects.filter(run__in=self.frame.run_ids)
        if not (repeats := repeats_of(rulings, "referral__answer", answers)):
            return {}
        in_order = rulings.select_related("referral").order_by("submitted_at")
        latest = {id: ruling for ruling in in_order for id in repeats.get(ruling.referral.answer_id, ())}
        failed = answers.filter(id__in=latest).select_related("case").defer("text", "sent", "turns")
        return {answer: latest[answer.id] for answer in failed.order_by("case__position", "number")}

    @property
    def kept(self) -> int:
        """How many gradings were made of the same words in another run."""
        return sum(one.answer_id != item.selection.answer_id for item in self.items for one in item.gradings)

    @property
    def leans_on_kept(self) -> bool:
        """Whether the graded answers are no random part of the sample, since the unchanged came first."""
        return bool(self.kept) and not all(item.marks for item in self.items)

    @property
    def gradings(self) -> list[Grading]:
        return [grading for item in self.items for grading in item.gradings]

    @property
    def graders(self) -> Counter[UUID]:
        return Counter(grading.author_id for grading in self.gradings)

    def disagreements(self, judge: int = 0, side: int | None = None) -> list[Disagreement]:
        items = [item for item in self.items if item.verdicts and side in (None, item.selection.side)]
        return self.contradicting({str(item.selection.answer_id): item.verdicts[judge] for item in items})

    def contradicting(self, verdicts: Mapping[str, Sequence[bool]]) -> list[Disagreement]:
        """Where clinicians gave the opposite of these verdicts, which are by answer."""
        found = [
            Disagreement(item, entry, verdict, dissent)
            for item in self.items
            if item.marks and (own := verdicts.get(str(item.selection.answer_id)))
            for entry, verdict in zip(self.entries[item.selection.rubric_id], own, strict=True)
            if (dissent := item.said(entry.criterion_id).count(not verdict))
        ]
        return sorted(found, key=lambda disagreement: disagreement.rank)


_OF_AUTHOR = ("author__pseudonym", "author__languages", "author__treats_minors")
_READ = ("answer", "failure", "comment", "waived", "supersedes", "imported_by", "author", "submitted_at")


def as_json(evidence: Evidence) -> dict[str, Any]:
    return {
        **serialization.as_json(evidence.analysis),
        "script": evidence.frame.run.kind.rubric_name(evidence.frame.run),
        "unscored": evidence.frame.unscored,
        "graders": len(evidence.graders),
        "graded_under_waiver": sum(bool(grading.waived) for grading in evidence.gradings),
        "imported": sum(bool(grading.imported_by_id) for grading in evidence.gradings),
        "confirmed_failures": len(evidence.confirmed),
        "kept": evidence.kept,
        "hand_picked": len(evidence.picked),
        "two_person": two_person_share(evidence.frame.run, evidence.frame.edition_id).as_json(),
        "frame_hash": evidence.frame.hash,
        "receipts": receipts(evidence.audit),
    }


def receipts(audit: Audit) -> dict[str, str | None]:
    """The chain's head when the design was frozen, and when the audit was closed."""
    events = Event.objects.filter(
        project=audit.project_id, action__in=[FROZEN.key, CLOSED.key], subject=audit.id
    )
    hashes = dict(events.values_list("action", "hash"))
    return {"design": hashes[FROZEN.key], "closing": hashes.get(CLOSED.key)}

"""What was done in an audit, as Consilium recorded it. The pack's files all read this."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from uuid import UUID

from benchmark.audits.analysis import Marks
from benchmark.audits.design import Row
from benchmark.audits.sampling import UNCHANGED
from reviewer.audits.exports.provenance import Clinicians, JudgeUsed, RubricSources, Tested
from reviewer.audits.models import Audit, Grading
from reviewer.audits.reports.findings import Evidence, Item
from reviewer.portal.paper.prose import counted
from reviewer.projects.models import Case, Member
from reviewer.work.models import Requirement


class Blinding(StrEnum):
    """What Consilium can say of how a grading was made."""

    BLIND = "blind"
    WAIVED = "waived"
    IMPORTED = "imported"


@dataclass(frozen=True)
class Unit:
    """An answer that could have been drawn, or a pair. If it was drawn, it has an item for each run."""

    row: Row
    stratum_no: int
    items: Sequence[Item]

    def is_whole(self, marks: Marks) -> bool:
        return marks.grades.keys() >= set(self.row["criteria"])

    @cached_property
    def graded_by(self) -> int:
        """How many clinicians graded it on every criterion. A pair counts by its less graded half."""
        return min((sum(map(self.is_whole, item.marks)) for item in self.items), default=0)

    @property
    def has_grades(self) -> bool:
        return any(item.marks for item in self.items)


@dataclass(frozen=True)
class Group:
    """A stratum, with all that it had when the audit was drawn."""

    number: int
    name: str
    units: Sequence[Unit]

    @property
    def is_unchanged(self) -> bool:
        return self.name == UNCHANGED

    @property
    def drawn(self) -> list[Unit]:
        return [unit for unit in self.units if unit.items]

    @property
    def graded(self) -> list[Unit]:
        return [unit for unit in self.units if unit.graded_by]


class Record:
    def __init__(self, audit: Audit, reader: Member, *, with_text: bool) -> None:
        self.audit, self.reader, self.with_text = audit, reader, with_text
        self.project, self.evidence = reader.project, Evidence(audit)
        self.frame, self.design, self.analysis = audit.frame, audit.frame.design, self.evidence.analysis
        self.findings = self.analysis.main.findings
        self.runs = [run for run in (self.frame.run, self.frame.baseline) if run]
        self.groups = list(self._groups())
        self.units = [unit for group in self.groups for unit in group.units]

    def _groups(self) -> Iterator[Group]:
        drawn = {str(item.selection.answer_id): item for item in self.evidence.items}
        for number, stratum in enumerate(self.audit.strata.all(), 1):
            units = [
                Unit(row, number, [drawn[answer["id"]] for answer in row["answers"] if answer["id"] in drawn])
                for row in stratum.rows
            ]
            yield Group(number, stratum.name, units)

    @property
    def unit(self) -> str:
        """What was sampled."""
        return "pair" if self.design.is_paired else "answer"

    @property
    def clinician(self) -> str:
        """An example's methods credit no real person, even if they are copied out without the warning."""
        return "simulated clinician" if self.project.is_example else "clinician"

    @property
    def is_census(self) -> bool:
        return self.design.is_sample and all(unit.items for unit in self.units)

    @property
    def has_double_grades(self) -> bool:
        return any(len(item.marks) > 1 for item in self.evidence.items)

    @cached_property
    def cases(self) -> dict[str, Case]:
        """Those with a scored answer, by id and in the project's order."""
        wanted = {unit.row["case"] for unit in self.units}
        every = Case.objects.filter(project=self.project).order_by("position")
        fields = ("key", "is_holdout", "erased_at", "translated_from")
        return {str(case.id): case for case in every.only(*fields) if str(case.id) in wanted}

    @cached_property
    def row_of_case(self) -> dict[str, Row]:
        """Any one of its rows, which all have its labels and rubric as they were at the draw."""
        return {unit.row["case"]: unit.row for unit in self.units}

    @cached_property
    def tested(self) -> list[Tested]:
        return [Tested.of(run) for run in self.runs]

    @cached_property
    def judges(self) -> list[list[JudgeUsed]]:
        """Each judge, as it was used on each run."""
        by_run = [JudgeUsed.each(self.evidence.judges, run) for run in self.runs]
        return [list(on_runs) for on_runs in zip(*by_run, strict=True)]

    @cached_property
    def gradings(self) -> list[Grading]:
        """Each once, though one grading can count for both halves of a pair."""
        return list({grading.id: grading for grading in self.evidence.gradings}.values())

    @cached_property
    def _drawn_answers(self) -> set[UUID]:
        return {item.selection.answer_id for item in self.evidence.items}

    def is_kept(self, grading: Grading) -> bool:
        """Whether it was made of the same words in an answer that this audit did not draw."""
        return grading.answer_id not in self._drawn_answers

    @cached_property
    def graders(self) -> Clinicians:
        return Clinicians.of(self.evidence.graders, self.reader)

    @cached_property
    def rubric_authors(self) -> set[UUID]:
        return RubricSources.of(self.frame.run, self.frame.edition_id).authors

    def described(self, people: Clinicians) -> str:
        """By number and profession."""
        return counted(people.total, self.clinician) if self.project.is_example else people.description

    @cached_property
    def rater_of(self) -> dict[str, str]:
        """Each clinician's name in the tables, by pseudonym. R can take it as the name of a column."""
        pseudonyms = sorted({grading.author.pseudonym for grading in self.gradings})
        return {pseudonym: f"clinician_{number}" for number, pseudonym in enumerate(pseudonyms, 1)}

    @cached_property
    def blinding_of(self) -> dict[UUID, Blinding]:
        """By grading. Correcting imported grades on screen does not make them blind."""
        from_files = Grading.objects.filter(project=self.project, imported_by__isnull=False)
        imported = set(from_files.values_list("answer", "author"))

        def blinding(grading: Grading) -> Blinding:
            if (grading.answer_id, grading.author_id) in imported:
                return Blinding.IMPORTED
            return Blinding.WAIVED if Requirement.EXPOSURE in grading.waived else Blinding.BLIND

        return {grading.id: blinding(grading) for grading in self.gradings}

    @cached_property
    def blinding(self) -> Counter[Blinding]:
        return Counter(self.blinding_of.values())

    @property
    def warnings(self) -> list[str]:
        """What must head every document."""
        said = []
        if self.project.is_example:
            said.append(
                "Example data, written by a model. No clinician wrote or graded any of it, and no real"
                " system was tested. It is not for publication."
            )
        if not self.design.is_sample:
            said.append("These answers were not drawn at random here, so every figure describes them alone.")
        elif not self.findings.has_intervals:
            said.append("Too few answers are graded for an interval, so every figure is only a description.")
        if self.findings.incomplete:
            said.append("Provisional: in some sampling group, under 90% of the planned gradings are in.")
        if self.findings.too_unsure:
            said.append("Provisional: more than 5% of the grades are “Cannot tell”.")
        if not self.audit.closed_at:
            said.append("The audit is still open, so its grades and figures may change.")
        return said

"""Making and reading the immutable versions of a case's conversation and of its rubric."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.db.models import Exists, F, Max, Model, OuterRef, QuerySet

from benchmark.digests import digest
from benchmark.formats.records import CriterionRecord, Json, turns
from benchmark.rubrics.screening import sketch
from reviewer.projects.db import bulk
from reviewer.projects.models import OF_CONVERSATION, Case, CaseVersion, Project
from reviewer.rubrics.models import Criterion, Rubric, RubricEntry, StandingRule


@dataclass(frozen=True)
class Marked(CriterionRecord):
    """A criterion that stands by a rule. The fields are those of `RubricEntry`."""

    standing: StandingRule | None = None
    is_own: bool = True


def standing_of(record: CriterionRecord) -> tuple[UUID | None, bool]:
    """The id of the rule by which it stands, if any, and whether it is the case's own."""
    if isinstance(record, Marked) and record.standing:
        return record.standing.id, record.is_own
    return None, True


def describe(case: Case, messages: Sequence[Json]) -> None:
    """Give the case what it keeps of its conversation."""
    case.preview = " ".join(messages[-1]["content"][:1000].split())[:200]
    case.sketch = sketch(messages)


def same_entries(
    criteria: Sequence[CriterionRecord], earlier: Sequence[RubricEntry]
) -> list[RubricEntry | None]:
    """For each criterion, the earlier entry whose identity it keeps by being worded the same."""
    unused = defaultdict(list)
    for entry in earlier:
        unused[entry.text.strip()].append(entry)
    alike = (unused[record.text.strip()] for record in criteria)
    return [entries.pop(0) if entries else None for entries in alike]


@dataclass
class NewRows:
    """Versions that are gathered first, so that any number of them is written in four statements."""

    versions: list[CaseVersion] = field(default_factory=list)
    rubrics: list[Rubric] = field(default_factory=list)
    criteria: list[Criterion] = field(default_factory=list)
    entries: list[RubricEntry] = field(default_factory=list)

    def add_version(self, case: Case, messages: Sequence[Json], **source: Any) -> CaseVersion:
        """The caller has set `case.version_number`, and saves the case."""
        describe(case, messages)
        return self.add_described_version(case, messages, **source)

    def add_described_version(self, case: Case, messages: Sequence[Json], **source: Any) -> CaseVersion:
        """For a case that has been through `describe`, which is slow."""
        version = CaseVersion(
            project_id=case.project_id,
            case_id=case.id,
            number=case.version_number,
            messages=list(messages),
            search_text="\n".join([case.key, *(message["content"] for message in messages)]).casefold(),
            **source,
        )
        self.versions.append(version)
        return version

    def add_rubric(
        self,
        case: Case,
        version: CaseVersion,
        criteria: Sequence[CriterionRecord],
        *,
        earlier: Sequence[RubricEntry] = (),
        **origin: Any,
    ) -> list[RubricEntry]:
        """The caller has set `case.rubric_number`. `origin` has the rubric's `round`, `amends` and the like.

        A criterion worded as one of `earlier` keeps its identity.
        """
        rubric = Rubric(
            project_id=case.project_id,
            case_id=case.id,
            case_version_id=version.id,
            number=case.rubric_number,
            **origin,
        )
        rules = [record.standing for record in criteria if isinstance(record, Marked) and record.standing]
        rubric.is_two_person |= any(rule.round and rule.round.is_two_person for rule in rules)
        entries, content = [], []
        kept = same_entries(criteria, earlier)
        for position, (record, same) in enumerate(zip(criteria, kept, strict=True), 1):
            if same is None:
                self.criteria.append(
                    bulk.new(
                        Criterion, project_id=case.project_id, case_version_id=version.id, text=record.text
                    )
                )
            criterion = same.criterion if same else self.criteria[-1]
            rule, is_own = standing_of(record)
            entries.append(
                bulk.new(
                    RubricEntry,
                    project_id=case.project_id,
                    rubric_id=rubric.id,
                    criterion_id=criterion.id,
                    position=position,
                    points=record.points,
                    axis=record.axis,
                    extra=record.extra or (same.extra if same else {}),
                    standing_id=rule,
                    is_own=is_own,
                )
            )
            content.append([criterion.text, record.points, record.axis])
        rubric.digest = digest([turns(version.messages), content])
        self.rubrics.append(rubric)
        self.entries += entries
        return entries

    def all(self) -> list[Model]:
        """Each table's in the order of an index, in which many are inserted faster."""
        return [
            *sorted(self.versions, key=lambda version: version.case_id.int),
            *sorted(self.rubrics, key=lambda rubric: rubric.case_id.int),
            *sorted(self.criteria, key=lambda criterion: criterion.case_version_id.int),
            *sorted(self.entries, key=lambda entry: entry.rubric_id.int),
        ]

    def save(self) -> None:
        for rows in (self.versions, self.rubrics, self.criteria, self.entries):
            bulk.insert(rows)


def current_rubrics(project: Project, *, of_every_kind: bool = False) -> QuerySet[Rubric]:
    current = Rubric.objects.filter(project=project, number=F("case__rubric_number"))
    return current if of_every_kind else current.filter(OF_CONVERSATION)


def current_versions(project: Project) -> QuerySet[CaseVersion]:
    return CaseVersion.objects.filter(project=project, number=F("case__version_number")).defer("search_text")


def next_rubric_number(case: Case) -> int:
    return case.rubrics.count() + 1


def entries_of(rubric: UUID | None) -> list[RubricEntry]:
    return list(RubricEntry.objects.filter(rubric=rubric).select_related("criterion")) if rubric else []


def own_entries(rubric: UUID | None) -> list[RubricEntry]:
    """What a review goes through. Standing criteria were settled elsewhere, and can only be opposed."""
    return [entry for entry in entries_of(rubric) if entry.is_own]


def has_own_entries() -> Exists:
    """For a query of rubrics."""
    return Exists(RubricEntry.objects.filter(rubric=OuterRef("id"), is_own=True))


def entries_by_rubric(rubrics: "Iterable[UUID] | QuerySet[Rubric]") -> dict[UUID, list[RubricEntry]]:
    found = defaultdict(list)
    for entry in RubricEntry.objects.filter(rubric__in=rubrics).select_related("criterion"):
        found[entry.rubric_id].append(entry)
    return found


def as_records(entries: Iterable[RubricEntry]) -> list[CriterionRecord]:
    return [CriterionRecord(entry.text, entry.points, entry.axis, entry.extra) for entry in entries]


def last_position(project: UUID) -> int:
    """New cases go after it."""
    return int(Case.objects.filter(project=project).aggregate(last=Max("position", default=0))["last"])

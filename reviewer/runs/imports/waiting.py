"""Answers that wait for their cases' rubrics, and join their run when an edition holds those cases."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple
from uuid import UUID

from django.db.models import Count, ManyToOneRel, Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.formats.records import AnswerRecord, Json, turns
from reviewer.projects.errors import refuse_if_any
from reviewer.projects.events import EventType
from reviewer.projects.long_actions import Changes, plan_then_store
from reviewer.projects.models import CaseVersion, Member, Project, Stage
from reviewer.rubrics.cases import versions
from reviewer.rubrics.cases.importer import ComingCases
from reviewer.rubrics.editions.actions import freeze_edition, ready
from reviewer.rubrics.models import Edition, Rubric
from reviewer.runs.makers import maker_of
from reviewer.runs.models import MAX_NAME, Answer, Run, WaitingAnswer

HELD = EventType("answers.held", gettext_lazy("Answers stored, to wait for an edition"))
JOINED = EventType("answers.joined", gettext_lazy("Waiting answers joined their run"))


class Tally(NamedTuple):
    run_name: str
    answers: int
    with_rubric: int


class Joining(NamedTuple):
    """Answers that stop waiting. They are not saved, and nor is their run if it is new."""

    run: Run
    answers: list[Answer]


def _of(project: Project) -> QuerySet[WaitingAnswer]:
    return WaitingAnswer.objects.filter(project=project).exclude(case__stage=Stage.WITHDRAWN)


def tallies(project: Project) -> list[Tally]:
    with_rubric = Count("id", filter=Q(case__rubric_number__gt=0))
    rows = _of(project).values_list("run_name").annotate(size=Count("id"), ready=with_rubric)
    return [Tally(*row) for row in rows.order_by("run_name")]


def hold(records: Sequence[AnswerRecord], run_name: str, by: Member, *, may_add: bool = False) -> int:
    """Returns how many were not waiting already."""
    return plan_then_store(
        by, lambda changes, by: add_held(changes, records, run_name, by, ComingCases(), may_add=may_add)
    )


def add_held(
    changes: Changes,
    records: Sequence[AnswerRecord],
    run_name: str,
    by: Member,
    coming: ComingCases,
    *,
    may_add: bool = False,
) -> int:
    problems: list[str] = []
    new = to_hold(records, run_name, by, problems, coming, may_add=may_add)
    refuse_if_any(problems)
    if new:
        changes.insert(new)
        changes.log(HELD, by, content=[[row.case_id, row.text] for row in new], answers=len(new))
    return len(new)


def to_hold(
    records: Sequence[AnswerRecord],
    run_name: str,
    by: Member,
    problems: list[str],
    coming: ComingCases | None = None,
    *,
    may_add: bool = False,
) -> list[WaitingAnswer]:
    """Unsaved rows for the answers, to stored or `coming` cases, that are not waiting already.

    Unless it `may_add`, a case whose waiting answers are other ones is a problem, as it is in a run.
    """
    if not records:
        return []
    keys = {record.case.id for record in records}
    current = versions.current_versions(by.project).select_related("case").defer("search_text", "extra")
    version_of = {version.case.key: version for version in current.iterator() if version.case.key in keys}
    if coming:
        for case, version in zip(coming.cases, coming.rows.versions, strict=True):
            version.case, version_of[case.key] = case, version
    earlier = WaitingAnswer.objects.filter(project=by.project, run_name=run_name)
    held = Counter(earlier.values_list("case", "text"))
    answered = {case for case, _text in held}
    new = []
    for record in records:
        version = version_of[record.case.id]
        facts = {"place": record.case.place, "id": record.case.id, "run": run_name}
        if version.case.erased_at:
            problems.append(_("%(place)s: case %(id)s was erased.") % facts)
        elif held[version.case_id, record.text]:
            held[version.case_id, record.text] -= 1
        elif version.case_id in answered and not may_add:
            message = _(
                "%(place)s, case %(id)s: other answers wait for the run “%(run)s”. Give these another name."
            )
            problems.append(message % facts)
        else:
            is_as_sent = turns(record.case.messages) in ([], turns(version.messages))
            new.append(
                WaitingAnswer(
                    project_id=by.project_id,
                    run_name=run_name,
                    case_id=version.case_id,
                    case_version_id=version.id,
                    text=record.text,
                    reasoning=record.reasoning,
                    source_id=record.source_id,
                    sent=[] if is_as_sent else list(record.case.messages),
                )
            )
    return new


def _is_due(run_name: str, project: Project) -> bool:
    with_rubric = _of(project).filter(case__rubric_number__gt=0)
    return run_name.isprintable() and with_rubric.filter(run_name=run_name.strip()).exists()


def collect(run_name: str, by: Member) -> None:
    """For a caller that names a run: freeze an edition, if that would give the run waiting answers."""
    if _is_due(run_name, by.project):
        freeze_edition(by=by)


def to_collect(run_name: str, by: Member) -> list[Joining]:
    """What `collect` would move, into this run or any other."""
    return _joinings(ready(by.project), by) if _is_due(run_name, by.project) else []


def deliver(changes: Changes, edition: Edition, by: Member) -> None:
    """For `freeze_edition`. The waiting answers to the edition's cases move into their runs."""
    join(changes, _joinings(ready(by.project), by), edition, by)


def join(changes: Changes, joinings: Sequence[Joining], edition: Edition, by: Member) -> None:
    for run, answers in joinings:
        run.edition = edition
        if run._state.adding:
            changes.insert([run])
        else:
            changes.then(run.save, update_fields=["edition"])
        changes.insert(answers)
        content = [[answer.id, answer.text] for answer in answers]
        changes.log(JOINED, by, run.id, content=content, answers=len(answers), edition=edition.number)
    if joinings:
        joined = _of(by.project).filter(case__in=edition.entries.values("case"))
        changes.then(WaitingAnswer.objects.filter(id__in=joined.values("id")).delete)


def _joinings(rubrics: QuerySet[Rubric], by: Member) -> list[Joining]:
    """For an edition that holds these rubrics."""
    by_name = defaultdict(list)
    for row in _of(by.project).filter(case__in=rubrics.values("case")).order_by("id"):
        by_name[row.run_name].append(row)
    if not by_name:
        return []
    version_of = dict(rubrics.values_list("case", "case_version"))
    runs = {run.name: run for run in Run.objects.filter(project=by.project)}
    joinings, counts = [], dict[UUID, Counter[UUID]]()
    for wanted, rows in by_name.items():
        # The run of this name, unless more answers would move a figure. Then the next name that is free.
        name = next(one for one in _names(wanted) if one not in runs or _may_grow(runs[one], version_of))
        run = runs.setdefault(name, Run(project=by.project, name=name, maker=maker_of(name), created_by=by))
        numbers = counts.setdefault(run.id, Counter(run.answers.values_list("case", flat=True)))
        answers = []
        for row in rows:
            numbers[row.case_id] += 1
            version = version_of[row.case_id]
            source = {"sent": _sent(row, version), "source_id": row.source_id, "reasoning": row.reasoning}
            answers.append(Answer.new(run, row.case_id, version, numbers[row.case_id], row.text, **source))
        joinings.append(Joining(run, answers))
    return joinings


def _sent(row: WaitingAnswer, version: UUID) -> list[Json]:
    """If the case was reworded meanwhile, the answer keeps the wording that it replied to."""
    if row.sent or row.case_version_id == version:
        return list(row.sent)
    return list(CaseVersion.objects.get(id=row.case_version_id).messages)


def _names(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name[: MAX_NAME - 8]} ({number})" for number in count(2))


def _may_grow(run: Run, version_of: Mapping[UUID, UUID]) -> bool:
    """It was imported, its answers fit the new edition, and no judge, audit or study has used it."""
    if run.plan or run.reference or run.erased_at or not run.is_next_answers:
        return False
    if any(
        version_of.get(case) != version for case, version in run.answers.values_list("case", "case_version")
    ):
        return False
    links = (field for field in Run._meta.get_fields(include_hidden=True) if isinstance(field, ManyToOneRel))
    return not any(
        link.field.model._base_manager.filter(**{link.field.name: run}).exists()
        for link in links
        if link.field.model is not Answer
    )

"""Answers that wait for their cases' rubrics, and join their run when an edition holds those cases."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple
from uuid import UUID

from django.db.models import Count, ManyToOneRel, Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.formats.fields import at_most
from benchmark.formats.records import AnswerRecord, Json, turns
from reviewer.projects.db import bulk
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType
from reviewer.projects.models import CaseVersion, Member, Project, Stage
from reviewer.rubrics.cases import versions
from reviewer.rubrics.editions.actions import freeze_edition
from reviewer.rubrics.models import Edition
from reviewer.runs.makers import maker_of
from reviewer.runs.models import MAX_NAME, Answer, Run, WaitingAnswer

HELD = EventType("answers.held", gettext_lazy("Answers stored, to wait for an edition"))
JOINED = EventType("answers.joined", gettext_lazy("Waiting answers joined their run"))


class Tally(NamedTuple):
    run_name: str
    answers: int
    with_rubric: int


def _of(project: Project) -> QuerySet[WaitingAnswer]:
    return WaitingAnswer.objects.filter(project=project).exclude(case__stage=Stage.WITHDRAWN)


def tallies(project: Project) -> list[Tally]:
    with_rubric = Count("id", filter=Q(case__rubric_number__gt=0))
    rows = _of(project).values_list("run_name").annotate(size=Count("id"), ready=with_rubric)
    return [Tally(*row) for row in rows.order_by("run_name")]


def hold(records: Sequence[AnswerRecord], run_name: str, by: Member, *, may_add: bool = False) -> int:
    """Inside an action, with the project locked. Returns how many were not waiting already.

    Unless it `may_add`, a case whose waiting answers are other ones is refused, as it is in a run.
    """
    if not records:
        return 0
    keys = {record.case.id for record in records}
    current = versions.current_versions(by.project).select_related("case").defer("search_text", "extra")
    version_of = {version.case.key: version for version in current.iterator() if version.case.key in keys}
    earlier = WaitingAnswer.objects.filter(project=by.project, run_name=run_name)
    held = Counter(earlier.values_list("case", "text"))
    answered = {case for case, _text in held}
    new, problems = [], []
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
    if problems:
        raise Refused(*at_most(problems))
    if new:
        bulk.insert(new)
        HELD.log(by, content=[[row.case_id, row.text] for row in new], answers=len(new))
    return len(new)


def collect(run_name: str, by: Member) -> None:
    """For a caller that names a run: freeze an edition, if that would give the run waiting answers."""
    if (
        run_name.isprintable()
        and _of(by.project).filter(run_name=run_name.strip(), case__rubric_number__gt=0).exists()
    ):
        freeze_edition(by=by)


def deliver(edition: Edition, by: Member) -> None:
    """Inside `freeze_edition`. Move the waiting answers to this edition's cases into their runs."""
    ready = _of(by.project).filter(case__in=edition.entries.values("case"))
    by_name = defaultdict(list)
    for row in ready.order_by("id"):
        by_name[row.run_name].append(row)
    if not by_name:
        return
    version_of = dict(edition.entries.values_list("case", "rubric__case_version"))
    for name, rows in by_name.items():
        run = _run_for(name, edition, version_of, by)
        numbers = Counter(run.answers.values_list("case", flat=True))
        answers = []
        for row in rows:
            numbers[row.case_id] += 1
            version = version_of[row.case_id]
            source = {"sent": _sent(row, version), "source_id": row.source_id, "reasoning": row.reasoning}
            answers.append(Answer.new(run, row.case_id, version, numbers[row.case_id], row.text, **source))
        bulk.insert(answers)
        JOINED.log(
            by,
            run.id,
            content=[[a.id, a.text] for a in answers],
            answers=len(answers),
            edition=edition.number,
        )
    ready.delete()


def _sent(row: WaitingAnswer, version: UUID) -> list[Json]:
    """If the case was reworded meanwhile, the answer keeps the wording that it replied to."""
    if row.sent or row.case_version_id == version:
        return list(row.sent)
    return list(CaseVersion.objects.get(id=row.case_version_id).messages)


def _names(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name[: MAX_NAME - 8]} ({number})" for number in count(2))


def _run_for(name: str, edition: Edition, version_of: Mapping[UUID, UUID], by: Member) -> Run:
    """The run of this name, unless more answers would move a figure. Then the next name that is free."""
    runs = {run.name: run for run in Run.objects.filter(project=by.project)}
    name = next(one for one in _names(name) if one not in runs or _may_grow(runs[one], version_of))
    if name not in runs:
        return Run.objects.create(
            project=by.project, name=name, maker=maker_of(name), edition=edition, created_by=by
        )
    runs[name].edition = edition
    runs[name].save(update_fields=["edition"])
    return runs[name]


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

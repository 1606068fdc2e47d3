"""Bringing a model's answers, and a judge's verdicts on them, into a project."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from benchmark.digests import digest
from benchmark.formats.answers import set_reasoning_apart
from benchmark.formats.fields import at_most
from benchmark.formats.records import AnswerRecord, Labels, turns
from benchmark.formats.rubric_matching import has_whole_rubric
from benchmark.reasoning import answer_of
from reviewer.projects.db import bulk
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Case, Member, Role
from reviewer.projects.permissions import lock_project, require
from reviewer.rubrics.cases.importer import import_cases
from reviewer.rubrics.editions.actions import freeze_edition
from reviewer.runs import panels
from reviewer.runs.imports import waiting
from reviewer.runs.imports.rubric_matching import Match, aligned, match_rubrics, warnings_of
from reviewer.runs.makers import maker_of
from reviewer.runs.models import Answer, Judge, Run, Verdict
from reviewer.runs.names import checked_name

IMPORTED = EventType("results.imported", gettext_lazy("Answers and verdicts loaded"))
DEFAULT_JUDGE = "imported"


@dataclass
class ImportedResults:
    """There is no `run` if every answer is waiting for its case's rubric."""

    run: Run | None
    answers: int = 0
    verdicts: int = 0
    cases: int = 0
    waiting: int = 0
    notices: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        if self.run is None:
            message = _("Cases added, to be drafted: %(n)d. Answers stored, to wait for rubrics: %(held)d.")
            return message % {"n": self.cases, "held": self.waiting}
        if not (self.answers or self.verdicts or self.cases or self.waiting):
            return _("These results are already here. Nothing was changed.")
        parts = [
            ngettext("%(n)d answer", "%(n)d answers", self.answers) % {"n": self.answers},
            ngettext("%(n)d verdict", "%(n)d verdicts", self.verdicts) % {"n": self.verdicts},
        ]
        if self.cases:
            parts.append(ngettext("%(n)d case", "%(n)d cases", self.cases) % {"n": self.cases})
        if self.waiting:
            parts.append(_("%(n)d more to wait for rubrics") % {"n": self.waiting})
        return _("Added: %(parts)s.") % {"parts": ", ".join(parts)}


@action
def import_results(
    *, records: Sequence[AnswerRecord], run: str, by: Member, judge: str = "", defaults: Labels | None = None
) -> ImportedResults:
    """Loading a run again under another judge adds verdicts to the same answers."""
    project = by.project = lock_project(by.project_id)
    require(by, Role.AUDITOR)
    run_name, judge_name = checked_name(run), checked_name(judge or DEFAULT_JUDGE)
    added, notices = _add_cases(by, records, defaults)
    records, about_reasoning = set_reasoning_apart(records)  # a file's reader has done so, but not the API
    notices += about_reasoning
    waiting.collect(run_name, by)
    stored = Run.objects.filter(project=project, name=run_name).first()
    if stored and stored.kind.why_no_import:
        raise Refused(stored.kind.why_no_import % {"name": run_name})
    # A run is scored on an edition, and a case is in none until it has a rubric.
    drafting = set(Case.objects.filter(project=project, rubric_number=0).values_list("key", flat=True))
    ready = [record for record in records if record.verdicts or record.case.id not in drafting]
    early = [record for record in records if not record.verdicts and record.case.id in drafting]
    held = waiting.hold(early, run_name, by)
    if early:
        message = _(
            "Answers whose cases have no rubric yet: %(n)d. They are kept, and join the run when you freeze"
            " an edition that holds their cases."
        )
        notices.append(message % {"n": len(early)})
    if not ready:
        return ImportedResults(None, cases=added, waiting=held, notices=notices)
    if stored:
        stored.require_answers()
    matches = match_rubrics(by, ready, stored)
    records = [aligned(record, matches[record.case.id]) for record in ready]
    if stored is None:
        edition = freeze_edition(
            by=by, for_a_run=True, including={m.case.id: m.rubric.id for m in matches.values()}
        )
        stored = Run.objects.create(
            project=project, name=run_name, maker=maker_of(run_name), edition=edition, created_by=by
        )
    result = ImportedResults(
        stored, cases=added, waiting=held, notices=notices + warnings_of(records, matches)
    )
    answers, result.answers = _answers(stored, records, matches)
    elsewhere = Answer.objects.filter(project=project).exclude(run=stored).values("likeness")
    if result.answers and not stored.answers.exclude(likeness__in=elsewhere).exists():
        result.notices.append(_("Every one of these answers is already here, under another run name."))
    judged_by = imported_judge(stored, judge_name) if any(record.verdicts for record in records) else None
    # A piece at a time, since a large file's verdicts as rows, or as one text to hash, would fill memory.
    content = [digest([answer.id, answer.text]) for answer in answers]
    verdicts = _new_verdicts(stored, judged_by, records, answers, matches) if judged_by else iter(())
    while some := list(islice(verdicts, 5000)):
        bulk.insert(some, analyse=False)
        content.append(digest([[v.answer_id, v.criterion_id, v.met, v.explanation] for v in some]))
        result.verdicts += len(some)
    if result.verdicts >= bulk.MANY:
        bulk.analyse_tables(Verdict)
    panels.count_votes(stored)
    if result.answers or result.verdicts:
        IMPORTED.log(
            by,
            stored.id,
            content=content,
            judge=judged_by and judged_by.id,
            answers=result.answers,
            verdicts=result.verdicts,
        )
    return result


def _add_cases(by: Member, records: Sequence[AnswerRecord], defaults: Labels | None) -> tuple[int, list[str]]:
    """Those that the project lacks. One with a rubric is provisional, and one without goes to be drafted."""
    known = set(Case.objects.filter(project=by.project).values_list("key", flat=True))
    other_kinds = {case.key: case.kind for case in Case.objects.other_kinds().filter(project=by.project)}
    missing: dict[str, AnswerRecord] = {}
    for record in records:
        if kind := other_kinds.get(record.case.id):
            raise Refused(f"{record.case.place}: {kind.why_not_answered % {'id': record.case.id}}")
        if record.case.id not in known:
            missing.setdefault(record.case.id, record)
    message = _(
        "%(place)s: there is no case %(id)s here. Load the cases first, or give its conversation and every"
        " criterion with its points."
    )
    if problems := [
        message % {"place": record.case.place, "id": key}
        for key, record in missing.items()
        if not record.case.messages or (record.case.criteria and not has_whole_rubric(record))
    ]:
        raise Refused(*at_most(problems))
    cases = [record.case for record in missing.values()]
    made = [
        import_cases(records=[c for c in cases if c.criteria], by=by, defaults=defaults, provisional=True)
    ]
    if bare := [case for case in cases if not case.criteria]:
        if not by.has(Role.MANAGER):
            raise Refused(
                _("This file has new cases without a rubric. Only a manager can have those drafted.")
            )
        made.append(import_cases(records=bare, by=by, defaults=defaults))
    return len(cases), [notice for part in made for notice in part.notices]


def imported_judge(run: Run, name: str) -> Judge:
    judge = Judge.objects.get_or_create(
        project_id=run.project_id, name=name, defaults={"maker": maker_of(name)}
    )[0]
    if judge.settings or judge.panel:
        raise Refused(
            _("The judge “%(name)s” runs here. Give imported verdicts another judge name.") % {"name": name}
        )
    judge.runs.add(run)
    return judge


def _answers(
    run: Run, records: Sequence[AnswerRecord], matches: dict[str, Match]
) -> tuple[list[Answer], int]:
    """Each record's answer, and how many are new. A run's answers are stored once, and never added to."""
    stored = {(answer.case_id, answer.number): answer for answer in run.answers.all()}
    numbers = Counter[str]()
    answers, problems = [], []
    for record in records:
        match = matches[record.case.id]
        numbers[record.case.id] += 1
        number = numbers[record.case.id]
        same = stored.get((match.case.id, number))
        if not (stored or run.plan or run.reference):
            as_the_case = turns(record.case.messages) == turns(match.version.messages)
            source = {
                "sent": [] if as_the_case else list(record.case.messages),
                "source_id": record.source_id,
                "reasoning": record.reasoning,
            }
            answers.append(Answer.new(run, match.case.id, match.version.id, number, record.text, **source))
        elif same and answer_of(same.text).strip() == record.text.strip():
            answers.append(same)
        else:
            message = _(
                "%(place)s, case %(id)s: the run “%(run)s” has other answers. Give these results another run"
                " name."
            )
            problems.append(message % {"place": record.case.place, "id": record.case.id, "run": run.name})
    if problems:
        raise Refused(*at_most(problems))
    new = [] if stored else answers
    bulk.insert(new)
    return answers, len(new)


def _new_verdicts(
    run: Run,
    judge: Judge,
    records: Sequence[AnswerRecord],
    answers: Sequence[Answer],
    matches: dict[str, Match],
) -> Iterator[Verdict]:
    rows = Verdict.objects.filter(judge=judge, answer__run=run).values_list("answer", "criterion", "met")
    stored = {(answer, criterion): met for answer, criterion, met in rows}
    problems = []
    for record, answer in zip(records, answers, strict=True):
        for entry, verdict in zip(matches[record.case.id].entries, record.verdicts, strict=False):
            earlier = stored.get((answer.id, entry.criterion_id))
            if verdict and earlier is None:
                yield (
                    Verdict(
                        project_id=run.project_id,
                        judge_id=judge.id,
                        answer_id=answer.id,
                        criterion_id=entry.criterion_id,
                        met=verdict.met,
                        explanation=verdict.explanation,
                    )
                )
            elif verdict and verdict.met != earlier:
                message = _(
                    "%(place)s: the judge “%(judge)s” already has other verdicts on it. Give these another"
                    " judge name."
                )
                problems.append(message % {"place": record.case.place, "judge": judge.name})
                break
    if problems:
        raise Refused(*at_most(problems))

"""Bringing a model's answers, and a judge's verdicts on them, into a project."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import UUID

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from benchmark.formats.fields import at_most
from benchmark.formats.records import AnswerRecord, CaseRecord, Labels, turns
from reviewer.projects import bulk
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Case, CaseVersion, Member, Role
from reviewer.projects.permissions import lock_project, require
from reviewer.projects.templatetags.display import percent
from reviewer.rubrics import versions
from reviewer.rubrics.editions import freeze_edition
from reviewer.rubrics.importing import import_cases
from reviewer.rubrics.models import Rubric, RubricEntry
from reviewer.runs import panels
from reviewer.runs.makers import maker_of
from reviewer.runs.models import Answer, Judge, Run, Verdict
from reviewer.runs.naming import checked_name
from reviewer.runs.scores import run_scores
from reviewer.runs.visibility import sees_results

IMPORTED = EventType("results.imported", gettext_lazy("Answers and verdicts loaded"))
REPINNED = EventType("run.repinned", gettext_lazy("Run moved to another edition"))
DEFAULT_JUDGE = "imported"


@dataclass(frozen=True)
class Match:
    """The rubric on which a file's answers to one case were judged."""

    case: Case
    rubric: Rubric
    entries: Sequence[RubricEntry]
    version: CaseVersion


@dataclass
class ImportedResults:
    run: Run
    answers: int = 0
    verdicts: int = 0
    cases: int = 0
    notices: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        if not (self.answers or self.verdicts):
            return _("These results are already here. Nothing was changed.")
        parts = [
            ngettext("%(n)d answer", "%(n)d answers", self.answers) % {"n": self.answers},
            ngettext("%(n)d verdict", "%(n)d verdicts", self.verdicts) % {"n": self.verdicts},
        ]
        if self.cases:
            parts.append(ngettext("%(n)d case", "%(n)d cases", self.cases) % {"n": self.cases})
        return _("Added: %(parts)s.") % {"parts": ", ".join(parts)}


@action
def import_results(
    *, records: Sequence[AnswerRecord], run: str, by: Member, judge: str = "", defaults: Labels | None = None
) -> ImportedResults:
    """Loading a run again under another judge adds verdicts to the same answers."""
    project = by.project = lock_project(by.project_id)
    require(by, Role.AUDITOR)
    run_name, judge_name = checked_name(run), checked_name(judge or DEFAULT_JUDGE)
    known = set(Case.objects.filter(project=project).values_list("key", flat=True))
    missing: dict[str, CaseRecord] = {}
    for record in records:
        if record.case.id not in known:
            missing.setdefault(record.case.id, record.case)
    made = import_cases(records=list(missing.values()), by=by, defaults=defaults, provisional=True)

    stored = Run.objects.filter(project=project, name=run_name).first()
    matches = _match(by, records, stored)
    if stored is None:
        edition = freeze_edition(by=by, including={m.case.id: m.rubric.id for m in matches.values()})
        stored = Run.objects.create(
            project=project, name=run_name, maker=maker_of(run_name), edition=edition, created_by=by
        )
    result = ImportedResults(
        stored, cases=len(made.added), notices=made.notices + _warnings(records, matches)
    )
    answers, result.answers = _answers(stored, records, matches)
    elsewhere = Answer.objects.filter(project=project).exclude(run=stored).values("likeness")
    if result.answers and not stored.answers.exclude(likeness__in=elsewhere).exists():
        result.notices.append(_("Every one of these answers is already here, under another run name."))
    judged_by = _judge(stored, judge_name) if any(record.verdicts for record in records) else None
    verdicts = _new_verdicts(stored, judged_by, records, answers, matches) if judged_by else []
    bulk.insert(verdicts)
    result.verdicts = len(verdicts)
    panels.count_votes(stored)
    if result.answers or verdicts:
        content = [
            [[answer.id, answer.text] for answer in answers],
            [[v.answer_id, v.criterion_id, v.met, v.explanation] for v in verdicts],
        ]
        IMPORTED.log(
            by,
            stored.id,
            content=content,
            judge=judged_by and judged_by.id,
            answers=result.answers,
            verdicts=len(verdicts),
        )
    return result


def _judge(run: Run, name: str) -> Judge:
    judge = Judge.objects.get_or_create(
        project_id=run.project_id, name=name, defaults={"maker": maker_of(name)}
    )[0]
    if judge.settings or judge.panel:
        raise Refused(
            _("The judge “%(name)s” runs here. Give imported verdicts another judge name.") % {"name": name}
        )
    judge.runs.add(run)
    return judge


def _match(by: Member, records: Sequence[AnswerRecord], run: Run | None) -> dict[str, Match]:
    """Criteria match by position and text: a run's own rubric, else the newest of the case's that fits."""
    keys = {record.case.id for record in records}
    cases = {case.key: case for case in Case.objects.filter(project=by.project) if case.key in keys}
    rubrics = Rubric.objects.filter(project=by.project)
    if run:
        rubrics = rubrics.filter(edition_entries__edition=run.edition_id)
    entries = versions.entries_by_rubric(rubrics)
    wordings = CaseVersion.objects.filter(id__in=rubrics.values("case_version")).defer("search_text", "extra")
    version_of = {version.id: version for version in wordings}
    candidates = defaultdict(list)
    for rubric in rubrics.order_by("-number"):
        candidates[rubric.case_id].append(rubric)

    matches: dict[str, Match] = {}
    problems = []
    for record in records:
        case = cases[record.case.id]
        texts = [criterion.text.strip() for criterion in record.case.criteria]
        possible = [matches[case.key].rubric] if case.key in matches else candidates[case.id]
        fitting = (
            r for r in possible if not record.verdicts or [e.text.strip() for e in entries[r.id]] == texts
        )
        if found := next(fitting, None):
            matches[case.key] = Match(case, found, entries[found.id], version_of[found.case_version_id])
        else:
            cause = _mismatch(texts, entries[possible[0].id]) if possible else _no_rubric(run)
            message = _("%(place)s, case %(id)s: %(cause)s")
            problems.append(message % {"place": record.case.place, "id": case.key, "cause": cause})
    if problems:
        raise Refused(*at_most(problems))
    return matches


def _no_rubric(run: Run | None) -> str:
    if run:
        return _("it is not part of this run. Give these results another run name.")
    return _("it has no final rubric here, so verdicts on it cannot be scored.")


def _mismatch(texts: Sequence[str], entries: Sequence[RubricEntry]) -> str:
    for number, (text, entry) in enumerate(zip(texts, entries, strict=False), 1):
        if text != entry.text.strip():
            return _("criterion %(number)d is not worded as in the case's rubric.") % {"number": number}
    return _("it has another number of criteria than the case's rubric.")


def _warnings(records: Sequence[AnswerRecord], matches: dict[str, Match]) -> list[str]:
    prompts = points = unscored = 0
    for record in records:
        match = matches[record.case.id]
        prompts += turns(record.case.messages) != turns(match.version.messages)
        points += bool(record.verdicts) and [c.points for c in record.case.criteria] != [
            entry.points for entry in match.entries
        ]
        unscored += None in record.verdicts
    warnings = [
        (
            prompts,
            _(
                "In %(n)d of %(all)d answers, the prompt that the model was sent differs from the case's"
                " conversation. Each prompt is kept with its answer."
            ),
        ),
        (
            points,
            _(
                "In %(n)d of %(all)d answers, the points differ from the rubric's. The rubric's points are"
                " used."
            ),
        ),
        (
            unscored,
            _("In %(n)d of %(all)d answers, a verdict is missing or could not be read. They are unscored."),
        ),
    ]
    return [text % {"n": count, "all": len(records)} for count, text in warnings if count]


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
        if not (stored or run.plan):
            as_the_case = turns(record.case.messages) == turns(match.version.messages)
            source = {
                "sent": [] if as_the_case else list(record.case.messages),
                "source_id": record.source_id,
            }
            answers.append(Answer.new(run, match.case.id, match.version.id, number, record.text, **source))
        elif (same := stored.get((match.case.id, number))) and same.text == record.text:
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
) -> list[Verdict]:
    rows = Verdict.objects.filter(judge=judge, answer__run=run).values_list("answer", "criterion", "met")
    stored = {(answer, criterion): met for answer, criterion, met in rows}
    verdicts, problems = [], []
    for record, answer in zip(records, answers, strict=True):
        for entry, verdict in zip(matches[record.case.id].entries, record.verdicts, strict=False):
            earlier = stored.get((answer.id, entry.criterion_id))
            if verdict and earlier is None:
                verdicts.append(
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
    return verdicts


@action
def follow_replaced_cases(*, cases: Sequence[Case], by: Member) -> list[str]:
    """Score runs on the real cases that have replaced provisional ones, and say how that moves them.

    Audits keep their frames.
    """
    if not (replaced := {case.id for case in cases}):
        return []
    current = dict(versions.current_rubrics(by.project).values_list("case", "id"))
    notices = []
    for run in (
        Run.objects.filter(project=by.project).select_related("edition", "project").order_by("created_at")
    ):
        answered: set[UUID] = set(run.answers.values_list("case", flat=True))
        if not answered & replaced:
            continue
        before = {judge: run_scores(run, judge) for judge in run.judges.all()}
        pinned = dict(run.edition.entries.values_list("case", "rubric"))
        rubrics = {case: (current if case in replaced else pinned)[case] for case in answered}
        run.edition = freeze_edition(by=by, including=rubrics)
        run.save(update_fields=["edition"])
        REPINNED.log(by, run.id, edition=run.edition.number)
        for judge, old in before.items():
            new = run_scores(run, judge)
            if (old.score, old.unscored) != (new.score, new.unscored):
                message = _(
                    "With these rubrics, “%(judge)s” scores the run “%(run)s” %(new)s, and no longer %(old)s."
                    " Unscored answers: %(n)d."
                )
                moved = {"old": percent(old.score.value), "new": percent(new.score.value), "n": new.unscored}
                notices.append(message % {"judge": judge.name, "run": run.name, **moved})
    if notices and not sees_results(by):
        return [_("These rubrics differ from those in the results file, so the scores of runs have changed.")]
    return notices

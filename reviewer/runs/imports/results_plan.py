"""What a file's answers and verdicts would do to a project, worked out from reads alone.

The plan knows an answer by its case and number, since its run, and even its case, may not be stored yet.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from uuid import UUID

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from benchmark.formats.answers import set_reasoning_apart
from benchmark.formats.records import AnswerRecord, CaseRecord, Labels, VerdictRecord
from benchmark.formats.rubric_matching import has_whole_rubric
from benchmark.reasoning import answer_of
from benchmark.scores.scoring import JudgedAnswer
from reviewer.projects.models import Case, Member, Role
from reviewer.rubrics.cases.import_plan import plan_cases
from reviewer.rubrics.editions.actions import ready
from reviewer.rubrics.models import Rubric
from reviewer.runs.imports import waiting
from reviewer.runs.imports.rubric_matching import (
    Entry,
    Match,
    aligned,
    candidates_among,
    match_rubrics,
    warnings_of,
)
from reviewer.runs.models import Answer, Judge, Run, Verdict, likeness_of
from reviewer.runs.names import checked_name

Place = tuple[UUID, int]  # an answer's case, and its number


@dataclass
class ImportedResults:
    """`run` is there once they are stored, unless `all_wait` for their cases' rubrics."""

    run: Run | None = None
    all_wait: bool = False
    answers: int = 0
    verdicts: int = 0
    cases: int = 0
    waiting: int = 0
    notices: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        if self.all_wait:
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


class FileAnswer(NamedTuple):
    """A file's answer, with its verdicts in its rubric's order."""

    record: AnswerRecord
    place: Place


class RunAnswer(NamedTuple):
    """An answer that the run will have."""

    match: Match
    number: int
    likeness: UUID


def why_not_imported(judge: Judge) -> str:
    message = _(
        "The judge “%(name)s” is a model that Consilium calls itself. Give imported verdicts another"
        " judge name."
    )
    return message % {"name": judge.name} if judge.settings or judge.panel else ""


class ResultsPlan:
    """It may be stored only if it adds no `problems`.

    A record that has a problem goes no further, and the others do, so that all problems are told together.
    """

    def __init__(
        self,
        records: Sequence[AnswerRecord],
        by: Member,
        problems: list[str],
        *,
        run: str,
        judge: str,
        defaults: Labels | None = None,
    ) -> None:
        self.by, self.problems = by, problems
        self.run_name, self.judge_name = checked_name(run), checked_name(judge)
        self.judge = Judge.objects.filter(project=by.project, name=self.judge_name).first()

        stored = {case.key: case for case in Case.objects.filter(project=by.project)}
        missing = _missing_cases(records, stored, by, problems)
        self.cases = plan_cases(missing, by, problems, defaults=defaults, from_results=True)
        self.case_of = stored | {case.key: case for case in self.cases.outcome.added}
        # A file's reader has set it apart already, but not the API.
        records, about_reasoning = set_reasoning_apart(records)
        self.outcome = ImportedResults(
            cases=len(missing), notices=[*self.cases.outcome.notices, *about_reasoning]
        )

        self.joinings = waiting.to_collect(self.run_name, by)
        self.run, self.earlier = self._run()
        self.early: list[AnswerRecord] = []
        self.answers: list[FileAnswer] = []
        self.matches: dict[str, Match] = {}
        self.candidates: dict[str, list[Match]] = {}
        self.given: dict[tuple[UUID, int, UUID, int], bool] = {}  # by place, criterion and points shown
        if self.run and self.run.kind.why_no_import:
            problems.append(self.run.kind.why_no_import % {"name": self.run_name})
            return
        ready_records = self._without_early([record for record in records if self._is_usable(record)])
        self.outcome.all_wait = not ready_records
        if ready_records and self.run:
            self.run.require_answers()
        if ready_records or self.joinings:
            self.candidates = self._candidates(ready_records)
        if ready_records:
            self._plan_answers(ready_records)
            self._plan_verdicts()

    def _run(self) -> tuple[Run | None, dict[Place, Answer]]:
        """The run of that name and its answers, once those that wait for it have joined."""
        own = [joining for joining in self.joinings if joining.run.name == self.run_name]
        run = own[0].run if own else Run.objects.filter(project=self.by.project, name=self.run_name).first()
        answers = [*(run.answers.all() if run else ()), *(one for joining in own for one in joining.answers)]
        return run, {(answer.case_id, answer.number): answer for answer in answers}

    def _is_usable(self, record: AnswerRecord) -> bool:
        case = self.case_of.get(record.case.id)
        if case and case.erased_at:
            message = _("%(place)s: case %(id)s was erased.")
            self.problems.append(message % {"place": record.case.place, "id": case.key})
        return bool(case and case.is_conversation and not case.erased_at)

    def _without_early(self, records: Sequence[AnswerRecord]) -> list[AnswerRecord]:
        """A run is scored on an edition, and a case is in none until it has a rubric."""
        has_rubric = {key: case.rubric_number > 0 for key, case in self.case_of.items()}
        new = {one.case.key: bool(one.criteria) for one in self.cases.arrivals}
        has_rubric |= new
        self.early = [record for record in records if not (record.verdicts or has_rubric[record.case.id])]
        if self.early:
            to_stored = [record for record in self.early if record.case.id not in new]
            held = waiting.to_hold(to_stored, self.run_name, self.by, self.problems)
            self.outcome.waiting = len(held) + len(self.early) - len(to_stored)
            message = _(
                "Answers whose cases have no rubric yet: %(n)d. They are kept, and join the run when you"
                " freeze an edition that holds their cases."
            )
            self.outcome.notices.append(message % {"n": len(self.early)})
        return [record for record in records if record.verdicts or has_rubric[record.case.id]]

    def _candidates(self, records: Sequence[AnswerRecord]) -> dict[str, list[Match]]:
        """A run's own rubric of each case, or for a new run any that the case has had."""
        project, new = self.by.project, self.cases.arrivals
        if self.run is None:
            rubrics = Rubric.objects.filter(project=project)
        elif any(joining.run == self.run for joining in self.joinings):  # which moves it to a new edition
            rubrics = ready(project)
        else:
            rubrics, new = Rubric.objects.filter(edition_entries__edition=self.run.edition_id), ()
        foreseen = {one.case.key: [Match.foreseen(one)] for one in new if one.criteria}
        return candidates_among(rubrics, self.case_of, records) | foreseen

    def _plan_answers(self, records: Sequence[AnswerRecord]) -> None:
        """A run's answers are stored once, and never added to."""
        are_new = not (self.earlier or (self.run and (self.run.plan or self.run.reference)))
        numbers = Counter[str]()
        matches = match_rubrics(records, self.candidates, self.run, self.problems)
        for record, match in zip(records, matches, strict=True):
            numbers[record.case.id] += 1
            if match is None:
                continue
            self.matches[record.case.id] = match
            place = match.case.id, numbers[record.case.id]
            same = self.earlier.get(place)
            if are_new or (same and answer_of(same.text).strip() == record.text.strip()):
                self.answers.append(FileAnswer(aligned(record, match), place))
            else:
                message = _(
                    "%(place)s, case %(id)s: the run “%(run)s” has other answers. Give these results another"
                    " run name."
                )
                facts = {"place": record.case.place, "id": record.case.id, "run": self.run_name}
                self.problems.append(message % facts)
        self.outcome.notices += warnings_of([one.record for one in self.answers], self.matches)
        self.outcome.answers = len(self.answers) if are_new else 0
        if self.outcome.answers and self._are_all_elsewhere():
            self.outcome.notices.append(
                _("Every one of these answers is already here, under another run name.")
            )

    def _are_all_elsewhere(self) -> bool:
        if any(one.case.key in self.matches for one in self.cases.arrivals):
            return False
        here = set(Answer.objects.filter(project=self.by.project).values_list("likeness", flat=True))
        here.update(answer.likeness for joining in self.joinings for answer in joining.answers)
        return all(likeness_of(case, record.text) in here for record, (case, _number) in self.answers)

    @property
    def has_verdicts(self) -> bool:
        return any(one.record.verdicts for one in self.answers)

    def _plan_verdicts(self) -> None:
        if self.judge and self.has_verdicts and (why := why_not_imported(self.judge)):
            self.problems.append(why)
            return
        if self.judge and self.run:
            rows = Verdict.objects.filter(judge=self.judge, answer__run=self.run)
            key = ("answer__case", "answer__number", "criterion", "points_shown")
            self.given = {row[:4]: row[4] for row in rows.values_list(*key, "met")}
        message = _(
            "%(place)s: the judge “%(judge)s” already has other verdicts on it. Give these another judge"
            " name."
        )
        for answer in self.answers:
            pairs = [(self._given(answer.place, entry), new) for entry, new in self._verdicts(answer)]
            self.outcome.verdicts += sum(old is None for old, _new in pairs)
            if any(old not in (None, new.met) for old, new in pairs):
                self.problems.append(message % {"place": answer.record.case.place, "judge": self.judge_name})

    def _verdicts(self, answer: FileAnswer) -> Iterator[tuple[Entry, VerdictRecord]]:
        pairs = zip(self.matches[answer.record.case.id].entries, answer.record.verdicts, strict=False)
        return ((entry, verdict) for entry, verdict in pairs if verdict)

    def _given(self, place: Place, entry: Entry) -> bool | None:
        """The judge's stored verdict, if it has one."""
        return (
            self.given.get((*place, entry.criterion_id, self.judge.shown(entry.points)))
            if self.judge
            else None
        )

    def new_verdicts(self, answer: FileAnswer) -> list[tuple[Entry, VerdictRecord]]:
        return [
            (entry, new) for entry, new in self._verdicts(answer) if self._given(answer.place, entry) is None
        ]

    def run_answers(self) -> list[RunAnswer]:
        """With those that it has already, and the file leaves out."""
        likenesses = {place: answer.likeness for place, answer in self.earlier.items()}
        if self.outcome.answers:
            likenesses = {place: likeness_of(place[0], record.text) for record, place in self.answers}
        matches = {key: some[0] for key, some in self.candidates.items()} | self.matches
        by_case = {match.case.id: match for match in matches.values()}
        return [
            RunAnswer(by_case[case], number, likeness)
            for (case, number), likeness in sorted(likenesses.items())
            if case in by_case
        ]

    def judged(self) -> list[JudgedAnswer]:
        """The run as this judge will have judged it: enough for its score, and not for its slices."""
        in_file = {answer.place: answer for answer in self.answers}
        judged = []
        for match, number, _likeness in self.run_answers():
            place = match.case.id, number
            new = (
                {entry: verdict.met for entry, verdict in self._verdicts(in_file[place])}
                if place in in_file
                else {}
            )
            met = [new.get(entry, self._given(place, entry)) for entry in match.entries]
            points = [entry.points for entry in match.entries]
            judged.append(JudgedAnswer(match.case.key, points, [""] * len(points), met))
        return judged


def _missing_cases(
    records: Sequence[AnswerRecord], stored: Mapping[str, Case], by: Member, problems: list[str]
) -> list[CaseRecord]:
    """Those that the file can make. One with a rubric is provisional, and one without goes to be drafted."""
    firsts: dict[str, AnswerRecord] = {}
    for record in records:
        firsts.setdefault(record.case.id, record)
    message = _(
        "%(place)s: there is no case %(id)s here. Load the cases first, or give its conversation and every"
        " criterion with its points."
    )
    missing = []
    for key, record in firsts.items():
        if key in stored:
            if not stored[key].is_conversation:
                problems.append(f"{record.case.place}: {stored[key].kind.why_not_answered % {'id': key}}")
        elif not record.case.messages or (record.case.criteria and not has_whole_rubric(record)):
            problems.append(message % {"place": record.case.place, "id": key})
        else:
            missing.append(record.case)
    if not (all(case.criteria for case in missing) or by.has(Role.MANAGER)):
        problems.append(_("This file has new cases without a rubric. Only a manager can have those drafted."))
    return sorted(missing, key=lambda case: not case.criteria)

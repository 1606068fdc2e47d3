"""A stored run, with its audits and what it lacks, laid out for a gate's measures in `benchmark`."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from uuid import UUID

from django.db.models import Count, Q

from benchmark.gates.audit_measures import AuditedRun, Change, bounds_of_change
from benchmark.gates.judge_measures import MOST_MISSING, JudgedRun, Lacking, Measured
from benchmark.gates.policy import Policy
from benchmark.gates.samples import ExpectedAnswer, Key, RunAudit, Sample
from benchmark.gates.validation import agreement_of
from benchmark.scores.scoring import JudgedAnswer, Scoring
from benchmark.stats.intervals import Figure
from reviewer.audits.gates.limits import limits_of
from reviewer.audits.lessons.taught import teaching_gradings
from reviewer.audits.models import Audit
from reviewer.audits.reports.findings import Evidence
from reviewer.audits.rulings import disputes
from reviewer.projects.models import Case
from reviewer.rubrics.models import RubricEntry
from reviewer.runs.models import Judge, Run
from reviewer.runs.reports.missing import NOT_IN_FILE, Absent, absent_among
from reviewer.runs.reports.scores import Scored, labelled_cases, scored_answers


@dataclass
class NotJudged(Lacking):
    run: str
    judge: str


@dataclass
class NoBaseline(Lacking):
    name: str


@dataclass
class OtherRubrics(Lacking):
    """Of the `cases` that a run and its baseline both have, so many `changed` their rubric in between."""

    changed: int
    cases: int


class GatedRun:
    """A run as one policy reads it. Nothing is read from the database until it is needed."""

    def __init__(self, run: Run, policy: Policy) -> None:
        self.run, self.policy = run, policy
        self._read: dict[tuple[Judge, ...], tuple[list[Scored], list[Absent]]] = {}

    @cached_property
    def cases(self) -> dict[UUID, Case]:
        return labelled_cases(self.run.project_id)

    def _under(self, *judges: Judge) -> tuple[list[Scored], list[Absent]]:
        """The stored answers with these judges' verdicts, and the answers that count as missing."""
        if judges not in self._read:
            stored = scored_answers(self.run, judges, self.cases)
            absent = absent_among(self.run, judges, stored, self.cases)
            excused = [NOT_IN_FILE] if self.policy.allow_partial_run else []
            self._read[judges] = stored, [one for one in absent if one.cause not in excused]
        return self._read[judges]

    @cached_property
    def judge(self) -> Judge | None:
        return self.run.judges.filter(name=self.policy.judge).first()

    @cached_property
    def absent(self) -> list[Absent]:
        """The answers that are missing now, under the judges whose verdicts the gate's scores use."""
        if self.policy.basis == "clinicians" and self.audited.sample:
            return self._under(*self.evidence_of(self.audited.sample).judges)[1]
        return self.absent_under(self.judge)

    def absent_under(self, judge: Judge | None) -> list[Absent]:
        """Those that an audit with this judge, or with none, could not draw."""
        return self._under(*filter(None, [judge]))[1]

    @cached_property
    def expected(self) -> dict[Key, ExpectedAnswer]:
        stored, absent = self._under()
        entries = defaultdict(list)
        pinned = RubricEntry.objects.filter(rubric__in=self.run.edition.entries.values("rubric"))
        for rubric, *entry in pinned.order_by("position").values_list("rubric", "points", "axis"):
            entries[rubric].append(entry)
        found = {(one.case.key, one.number): ExpectedAnswer(str(one.rubric), one.judged) for one in absent}
        for answer in stored:
            case, (points, axes) = answer.case, zip(*entries[answer.rubric], strict=True)
            blank = JudgedAnswer(case.key, points, axes, [None] * len(points), case.attributes)
            found[case.key, answer.number] = ExpectedAnswer(str(answer.rubric), blank, str(answer.likeness))
        return found

    @cached_property
    def rubrics(self) -> dict[str, str]:
        return {case: one.rubric for (case, _number), one in self.expected.items()}

    def judged_by(self, judge: Judge | None, only: set[str] | None = None) -> JudgedRun:
        """With `only`, on the cases with these ids."""
        if judge is None:
            raise NotJudged(self.run.name, str(self.policy.judge))
        stored, absent = self._under(judge)
        answers = [answer.by_judge[0] for answer in stored]
        answers += [one.judged for one in absent if one.answer_id is None]
        answers = [answer for answer in answers if only is None or answer.case_id in only]
        return JudgedRun(self.run.name, answers, Scoring(self.run.project.scoring))

    @cached_property
    def audits(self) -> dict[RunAudit, Evidence]:
        audits = Audit.objects.filter(Q(frame__run=self.run) | Q(frame__baseline=self.run))
        found = {}
        for audit in audits.annotate(drawn_waves=Count("waves")).select_related("frame").order_by("number"):
            if audit.frame.design.is_sample:
                evidence = Evidence(audit)
                record = RunAudit(
                    audit.name,
                    evidence.analysed(settled=disputes.settled_cannot_tells(audit)),
                    [row for stratum in audit.strata.all() for row in stratum.rows],
                    waves=audit.drawn_waves,
                    is_closed=bool(audit.closed_at),
                    side=audit.frame.run_ids.index(self.run.id),
                )
                found[record] = evidence
        if len(found) < 2:
            return found
        return {replace(record, barred=_taught(own, found.values())): own for record, own in found.items()}

    @cached_property
    def audited(self) -> AuditedRun:
        parts = [limit.part for limit in limits_of(self.run.project, self.policy)]
        return AuditedRun(self.run.name, self.expected, list(self.audits), self.policy.judge, parts)

    def evidence_of(self, sample: Sample) -> Evidence:
        """Of one of this run's audits, or of its baseline's."""
        return self.audits.get(sample.audit) or self.baseline.audits[sample.audit]

    @cached_property
    def baseline(self) -> "GatedRun":
        runs = Run.objects.next_answers().filter(project=self.run.project_id, name=self.policy.baseline)
        if (found := runs.exclude(id=self.run.id).first()) is None:
            raise NoBaseline(str(self.policy.baseline))
        return GatedRun(found, self.policy)

    @property
    def shared_cases(self) -> set[str]:
        """Those on which it and its baseline have the same rubric."""
        return {case for case, rubric in self.rubrics.items() if self.baseline.rubrics.get(case) == rubric}

    def bounds_of_change(self) -> Figure | None:
        """Unless enough answers differ from the baseline's for an interval."""
        self.require_same_rubrics()
        return bounds_of_change(self.audited, self.baseline.audited, Scoring(self.run.project.scoring))

    def require_same_rubrics(self) -> None:
        """Cases whose rubric was corrected cannot be compared, and a regression could hide among them."""
        cases = len(self.rubrics.keys() & self.baseline.rubrics.keys())
        if (changed := cases - len(self.shared_cases)) > MOST_MISSING * cases:
            raise OtherRubrics(changed, cases)

    def audited_change(self) -> Change:
        self.require_same_rubrics()
        return self.audited.less(self.baseline.audited)

    def judged_change(self) -> Measured:
        self.require_same_rubrics()
        shared, baseline = self.shared_cases, self.baseline
        return self.judged_by(self.judge, shared).less(baseline.judged_by(baseline.judge, shared))

    def agreement(self, metric: str) -> Figure:
        sample, alpha = self.audited.finished(), self.audited.alpha
        evidence = self.evidence_of(sample)
        judge = [judge.name for judge in evidence.judges].index(str(self.policy.judge))
        return agreement_of(evidence.analysed(alpha).runs[sample.audit.side], judge, metric)


def _taught(own: Evidence, every: Iterable[Evidence]) -> frozenset[tuple[str, str]]:
    """Each answer and grader, in any of the audits, whose grades taught a judge of this one."""
    taught = teaching_gradings(own.design.judges)
    return frozenset(
        (str(item.selection.answer_id), grading.author.pseudonym)
        for evidence in every
        for item in evidence.items
        for grading in item.gradings
        if grading.id in taught
    )


def are_comparable(one: Audit, other: Audit) -> bool:
    """Whether their corrected scores can be subtracted: separate samples, of the same cases and rubrics."""

    def terms(audit: Audit) -> object:
        rows = (row for stratum in audit.strata.all() for row in stratum.rows)
        return audit.frame.design.scoring, {(row["case"], row["rubric"]) for row in rows}

    designs = one.frame.design, other.frame.design
    are_separate = not set(designs[0].runs) & set(designs[1].runs) and not any(d.is_paired for d in designs)
    return are_separate and all(design.is_sample for design in designs) and terms(one) == terms(other)

"""The printed report's first page, which must stand alone, and fit on one sheet of A4 or Letter.

Lists can be any length, so each has a share of the sheet. What does not fit is counted there, and the pages
that follow give all of it.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Generic, TypeVar

from django.utils.html import strip_tags
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from benchmark.gates.policy import Outcome
from benchmark.scores.scoring import THIN
from benchmark.stats.intervals import Figure
from reviewer.audits.exports import judge_trust
from reviewer.audits.exports.provenance import Clinicians, JudgeUsed, RubricSources, Tested
from reviewer.audits.gates.decisions import Decision
from reviewer.audits.gates.requirements import WORST_FIRST, Requirement, outcome_in_words
from reviewer.audits.models import DecisionRecord
from reviewer.audits.releases.steps import baseline_of
from reviewer.audits.reports import cautions as audit_cautions
from reviewer.audits.reports.findings import Evidence
from reviewer.audits.reports.never_events import NeverEvents
from reviewer.audits.rulings.failures import State, Suspect
from reviewer.audits.trend.chart import shortened
from reviewer.audits.trend.series import Reading, score_reading
from reviewer.projects.models import Member
from reviewer.runs import visibility
from reviewer.runs.models import Judge, Run
from reviewer.runs.reports.cautions import cautions as run_cautions
from reviewer.runs.reports.entrants import entrants
from reviewer.runs.reports.regressions import Comparison

T = TypeVar("T")

# Each list's share of the sheet, in lines, and how many characters such a line holds.
REASON_LINES, REASON_WIDTH = 10, 100
WORSE_LINES, WORSE_WIDTH = 7, 55
LIMIT_LINES, LIMIT_WIDTH = 9, 120
# Beyond so many characters in all, the page is set in smaller type, by these classes of report.css.
SMALLER_TYPE = ((3900, "smallest-type"), (3200, "smaller-type"))
NAME_LENGTH = 32
RELEASES_ON_FIRST_PAGE, RELEASES_IN_ALL = 4, 12
FAILURES, VALIDATION = "serious_failures", "validation"  # the keys of two requirements


@dataclass(frozen=True)
class Excerpt(Generic[T]):
    """The beginning of a list, and how many of its items are `left_out`."""

    shown: Sequence[T]
    left_out: int


def excerpt(items: Sequence[T], texts: Sequence[str], lines: int, width: int) -> Excerpt[T]:
    """As many whole items as fit, in their order. A sentence that was cut short could mislead."""
    count = 0
    for text in texts:
        lines -= 1 + len(text) // width
        if lines < 0:
            break
        count += 1
    return Excerpt(items[:count], len(items) - count)


def type_class(markup: str) -> str:
    length = len(" ".join(strip_tags(markup).split()))
    return next((name for most, name in SMALLER_TYPE if length > most), "")


@dataclass(frozen=True)
class Score:
    """A row of the table of scores."""

    label: str
    figure: Figure
    unit: str = "share"


@dataclass(frozen=True)
class Release:
    """The judge's score of one run. It `is_alike` if its cases and rubrics are the reported run's."""

    run: Run
    reading: Reading
    is_alike: bool

    @property
    def has_few_cases(self) -> bool:
        return 0 < self.reading.clusters < THIN

    @property
    def short_name(self) -> str:
        return shortened(self.run.name, NAME_LENGTH)


class FirstPage:
    """Of a gate's `decision`, an audit's `evidence`, or both.

    The caller has checked that `reader` sees results. It has only totals, and no case's text.
    """

    def __init__(
        self,
        run: Run,
        decision: Decision | None,
        evidence: Evidence | None,
        suspects: Collection[Suspect],
        reader: Member,
    ) -> None:
        self.run, self.decision, self.suspects = run, decision, suspects
        self.reader = reader
        # A gate's decision can rest on an audit of its baseline alone.
        self.evidence = evidence if evidence and run.id in evidence.frame.run_ids else None
        self.side = self.evidence.frame.run_ids.index(run.id) if self.evidence else 0
        self.tested = Tested.of(run)

    # The decision

    @cached_property
    def reasons(self) -> Excerpt[Requirement]:
        """What stops a pass comes first. A signer's name and evidence are left to the later pages."""
        requirements = self.decision.requirements if self.decision else []
        in_order = sorted(requirements, key=lambda one: WORST_FIRST.index(one.outcome))
        brief = [replace(one, label=Truncator(one.label).chars(150), reason=_brief(one)) for one in in_order]
        return excerpt(brief, [f"{one.label}. {one.reason}" for one in brief], REASON_LINES, REASON_WIDTH)

    @property
    def unmet_left_out(self) -> int:
        """Of the requirements that did not fit, how many did not pass."""
        requirements = self.decision.requirements if self.decision else []
        unmet = sum(one.outcome != Outcome.PASS for one in requirements)
        return max(0, unmet - len(self.reasons.shown))

    @cached_property
    def recorded_decisions(self) -> list[tuple[DecisionRecord, str]]:
        """Each gate's latest on the run, with its outcome in words, and the worst first."""
        records = DecisionRecord.objects.filter(run=self.run).select_related("gate").order_by("at")
        latest = {record.gate_id: record for record in records.defer("requirements", "cautions")}
        in_order = sorted(latest.values(), key=lambda record: WORST_FIRST.index(Outcome(record.outcome)))
        return [(record, outcome_in_words(record.outcome)) for record in in_order]

    # The scores

    @cached_property
    def judges(self) -> list[JudgeUsed]:
        """The gate's own judge first."""
        of_gate = [self.decision.judge] if self.decision and self.decision.judge else []
        of_audit = self.evidence.judges if self.evidence else []
        return JudgeUsed.each(dict.fromkeys([*of_gate, *of_audit]), self.run)

    @property
    def judge(self) -> Judge | None:
        return self.judges[0].judge if self.judges else None

    @cached_property
    def clinicians_scores(self) -> list[Score]:
        if self.evidence is None:
            return []
        design, analysis = self.evidence.design, self.evidence.analysis
        own, scores = analysis.runs[self.side].findings, []
        if not design.skips_unchanged:
            if not design.is_sample:
                label = _("The %(n)d graded answers alone")
            elif own.has_intervals:
                label = _("This run, from %(n)d graded answers")
            else:
                label = _("A rough guess, from only %(n)d graded answers")
            scores.append(Score(label % {"n": own.graded}, own.corrected_score))
        if analysis.difference and self.side == 0:
            change = analysis.difference.findings
            label = (
                _("Change from “%(baseline)s” in points, from %(n)d graded pairs")
                if change.has_intervals
                else _("Change from “%(baseline)s” in points: a rough guess, from %(n)d pairs")
            )
            facts = {"baseline": Truncator(design.names[design.runs[1]]).chars(30), "n": change.graded}
            scores.append(Score(label % facts, change.corrected_score, "difference"))
        return [score for score in scores if score.figure.value is not None]

    @property
    def is_provisional(self) -> bool:
        return bool(self.evidence and self.evidence.analysis.main.findings.provisional)

    @cached_property
    def _earlier_runs(self) -> list[Run]:
        """The candidates before it that its judge has scored, the oldest first. Later ones play no part."""
        if not (self.judge and self.run.is_next_answers) or self.run.reference:
            return []
        return list(visibility.earlier_candidates(self.reader, self.run).filter(judges=self.judge))

    @cached_property
    def releases(self) -> list[Release]:
        """The oldest first, and the reported run last."""
        if not (self.judge and self.run.is_next_answers):
            return []
        runs = [*self._earlier_runs, self.run][-RELEASES_IN_ALL:]
        reading_of = {entrant.run: score_reading(entrant) for entrant in entrants(runs, self.judge)}
        own = reading_of[self.run].rubrics
        return [Release(run, reading_of[run], reading_of[run].rubrics == own) for run in runs]

    @property
    def latest_releases(self) -> list[Release]:
        return self.releases[-RELEASES_ON_FIRST_PAGE:]

    @property
    def has_unlike_releases(self) -> bool:
        return not all(release.is_alike for release in self.latest_releases)

    @property
    def has_incomplete_releases(self) -> bool:
        return any(release.reading.missing for release in self.latest_releases)

    # What got worse, and what failed

    @cached_property
    def baseline(self) -> Run | None:
        if self.decision:
            return baseline_of(self.decision.gate, self.run.name)
        if self.evidence and self.evidence.frame.baseline:
            return self.evidence.frame.baseline
        return self._earlier_runs[-1] if self._earlier_runs else None

    @cached_property
    def comparison(self) -> Comparison | None:
        judge, baseline = self.judge, self.baseline
        if not (judge and baseline and self.run.is_next_answers and baseline.judges.contains(judge)):
            return None
        return Comparison(self.run, baseline, judge, self.reader)

    @cached_property
    def worse(self) -> list[str]:
        """A criterion can stand out only if several cases share it, so its words are no one case's text."""
        return self.comparison.findings if self.comparison else []

    @property
    def worst(self) -> Excerpt[str]:
        return excerpt(self.worse, self.worse, WORSE_LINES, WORSE_WIDTH)

    @property
    def gate_on_failures(self) -> str:
        """The counts that the decision went by, and how common failures could be if none was found."""
        requirements = self.decision.requirements if self.decision else []
        return next((one.reason for one in requirements if one.key == FAILURES), "")

    @cached_property
    def confirmed_failures(self) -> list[tuple[str, int]]:
        """By kind, the commonest first."""
        rulings = (one.ruling for one in self.suspects if one.state == State.CONFIRMED)
        return Counter(ruling.get_failure_display() for ruling in rulings if ruling).most_common()

    @property
    def confirmed(self) -> int:
        return sum(count for _kind, count in self.confirmed_failures)

    @property
    def unreviewed(self) -> int:
        return sum(one.state in (State.UNSENT, State.WAITING) for one in self.suspects)

    @cached_property
    def never_events_found(self) -> int:
        """In how many answers clinicians found one, whether or not an adjudicator has confirmed it."""
        return len(NeverEvents(self.evidence, self.side).found) if self.evidence else 0

    # Who and what it rests on

    @cached_property
    def trust(self) -> judge_trust.Trust | None:
        if self.judge is None:
            return None
        return judge_trust.trust_in(self.judge, self.decision, self.evidence, self.side)

    @cached_property
    def graders(self) -> Clinicians:
        return Clinicians.of(self.evidence.graders if self.evidence else (), self.reader)

    @cached_property
    def adjudicators(self) -> Clinicians:
        """Of its suspected failures."""
        return Clinicians.of((r.author_id for one in self.suspects for r in one.standing), self.reader)

    @cached_property
    def rubrics(self) -> RubricSources:
        return RubricSources.of(self.run, self.evidence.frame.edition_id if self.evidence else None)

    @cached_property
    def authors(self) -> Clinicians:
        return Clinicians.of(self.rubrics.authors, self.reader)

    @cached_property
    def cautions(self) -> list[str]:
        """A decision's hold those of its run and its audits."""
        if self.decision:
            said = self.decision.cautions
        else:
            of_audit = audit_cautions.of_audit(self.evidence) if self.evidence else []
            said = [*of_audit, *run_cautions(self.run, self.judge)]
        if self.comparison:
            said = [*said, *self.comparison.cautions]
            if hidden := self.comparison.uses.cases_left_out:
                message = _(
                    "Cases that “What got worse” partly leaves out, because whoever made this report has"
                    " unfinished work on them: %(n)d."
                )
                said.append(message % {"n": hidden})
        return list(dict.fromkeys(said))

    @property
    def first_cautions(self) -> Excerpt[str]:
        return excerpt(self.cautions, self.cautions, LIMIT_LINES, LIMIT_WIDTH)


def _brief(requirement: Requirement) -> str:
    """Serious failures and the judge have parts of their own on the page."""
    if requirement.position:
        said = {
            Outcome.PASS: _("An auditor has signed this off."),
            Outcome.FAIL: _("An auditor found that this does not hold."),
            Outcome.NOT_ENOUGH_EVIDENCE: _("Nobody has signed this off."),
        }
        return said[requirement.outcome]
    told_below = {FAILURES: _("See “Serious failures”, below."), VALIDATION: _("See “The judge”, below.")}
    return told_below.get(requirement.key, requirement.reason)

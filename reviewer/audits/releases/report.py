"""How a release stands. The page, the command and the API all show this."""

from dataclasses import asdict
from functools import cached_property
from typing import Any

from django.db import models
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.gates.policy import Outcome
from reviewer.audits.gates.decisions import Decision, decide
from reviewer.audits.kinds import REGRADE
from reviewer.audits.models import Release
from reviewer.audits.releases import clinician_work, job, needs, steps
from reviewer.projects.models import Member
from reviewer.runs.models import Operation
from reviewer.runs.reports.regressions import Comparison


class ReleaseState(models.TextChoices):
    WORKING = "working", gettext_lazy("Under way")
    STOPPED = "stopped", gettext_lazy("Stopped")
    DECIDED = "decided", gettext_lazy("Ready to decide")


def state_of(release: Release) -> ReleaseState:
    calls = job.unfinished_calls(release)
    if calls and calls.state not in (Operation.State.RUNNING, Operation.State.READY):
        return ReleaseState.STOPPED
    if release.is_automatic or (calls and calls.state == Operation.State.RUNNING):
        return ReleaseState.WORKING
    return (
        ReleaseState.STOPPED
        if release.problem or calls or steps.judgings_due(release)
        else ReleaseState.DECIDED
    )


class ReleaseReport:
    """The caller has checked that `reader` sees results. It holds totals, and no answer or verdict."""

    def __init__(self, release: Release, reader: Member) -> None:
        self.release, self.reader, self.state = release, reader, state_of(release)
        self.calls = job.unfinished_calls(release)

    @property
    def problem(self) -> str:
        if self.release.gate.is_retired:
            return _("Its gate has been retired, and decides nothing more.")
        return self.release.problem or (
            self.calls.note if self.calls and self.state == ReleaseState.STOPPED else ""
        )

    @cached_property
    def decision(self) -> Decision | None:
        """Made afresh. There is none until the answers and verdicts are in."""
        release = self.release
        is_ready = self.state == ReleaseState.DECIDED and not release.gate.is_retired
        return decide(release.gate, release.run, self.reader) if is_ready else None

    @cached_property
    def comparison(self) -> Comparison | None:
        run, judge = self.release.run, self.release.judge
        baseline = steps.baseline_of(self.release.gate, run.name)
        if self.state != ReleaseState.DECIDED or not (judge and baseline and baseline.judges.contains(judge)):
            return None
        return Comparison(run, baseline, judge, self.reader)

    @property
    def why_no_comparison(self) -> str:
        if steps.baseline_of(self.release.gate, self.release.run.name) is None:
            return _("There is no earlier run to compare it with.")
        return _("No judge has scored both this run and the baseline, so they are not compared.")

    @cached_property
    def needs(self) -> list[needs.Need]:
        return needs.needs_of(self.release, self.decision, self.reader) if self.decision else []

    @property
    def minutes(self) -> float:
        return clinician_work.minutes_of(self.release)

    @cached_property
    def notes(self) -> list[str]:
        """On the clinicians' time."""
        said = []
        if asked := self.release.asked_minutes:
            said.append(
                _("Clinicians have been asked for about %(n).0f minutes of work in all.") % {"n": asked}
            )
        outcome, open_work = self.decision and self.decision.outcome, needs.open_work(self.release)
        if outcome == Outcome.NOT_ENOUGH_EVIDENCE and open_work.filter(kind=REGRADE.key).exists():
            return [*said, *self.release.notes]
        if outcome == Outcome.FAIL and (left := open_work.count()):
            message = _(
                "Answers that still wait for them: %(n)d. Closing the run's audit withdraws its grading."
            )
            said.append(message % {"n": left})
        return said

    def as_json(self) -> dict[str, Any]:
        """Once it is ready to decide, it has every key of a gate's decision."""
        undecided = {"gate": self.release.gate.name, "run": self.release.run.name, "outcome": None}
        return {
            **(self.decision.as_json() if self.decision else undecided),
            "id": str(self.release.id),
            "run_id": str(self.release.run_id),
            "state": self.state.value,
            "problem": self.problem,
            "operation": self.calls and str(self.calls.id),
            "judge": self.release.judge and self.release.judge.name,
            "comparison": self.comparison and self.comparison.as_json(),
            "needs": [asdict(need) for need in self.needs],
            "minutes": self.minutes,
            "minutes_asked": self.release.asked_minutes,
            "notes": self.notes,
        }

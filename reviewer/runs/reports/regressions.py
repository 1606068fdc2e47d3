"""What got worse from a baseline to a run, by one judge. The page, the command and the API all show this.

Start at `Comparison`. It holds only totals, which bar nobody from blind work. `changed_cases` has the cases.
"""

from collections.abc import Iterator
from dataclasses import asdict
from functools import cached_property
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from benchmark.notices import some_of
from benchmark.scores.comparisons import Paired
from benchmark.scores.missing import Bounds
from benchmark.scores.regressions import Finding, Kind, group_changes
from benchmark.stats.intervals import ALPHA, Figure
from reviewer.projects.errors import Refused
from reviewer.projects.models import Member
from reviewer.projects.web.pages import url
from reviewer.runs.imports.results import DEFAULT_JUDGE
from reviewer.runs.models import Judge, Run
from reviewer.runs.names import named
from reviewer.runs.reports import comparison_text
from reviewer.runs.reports.comparison_parts import Part, parts_of
from reviewer.runs.reports.comparison_rows import Row, shared_groups
from reviewer.runs.reports.entrants import could_reverse, on_shared_cases, sides
from reviewer.runs.reports.shared_criteria import RunCriteria, uses_in


def judges_of_both(run: Run, baseline: Run) -> QuerySet[Judge]:
    return run.judges.filter(id__in=baseline.judges.values("id"))


def judge_of_both(run: Run, baseline: Run, name: str | None) -> Judge:
    """The name may be left out if only one judge has scored both."""
    judges = judges_of_both(run, baseline)
    if not judges:
        message = _("No judge has scored both “%(run)s” and “%(baseline)s”. Run the same judge on each.")
        raise Refused(message % {"run": run.name, "baseline": baseline.name})
    if name:
        return named(judges, name, _("judge of both runs"))
    names = [judge.name for judge in judges]
    if len(names) > 1 and DEFAULT_JUDGE not in names:
        raise Refused(_("Several judges have scored both runs. Name one of: %s.") % some_of(names))
    return judges[0] if len(names) == 1 else judges.get(name=DEFAULT_JUDGE)


class Comparison:
    """The run less the baseline, on the cases that both have with the same rubric.

    The caller has checked that `reader` sees results. `runs/comparison/lead.html` shows it as `comparison`.
    No sentence here, and nothing in `as_json`, has a wording that only holdouts have.
    """

    def __init__(self, run: Run, baseline: Run, judge: Judge, reader: Member) -> None:
        self.run, self.baseline, self.judge, self.reader = run, baseline, judge, reader
        self.before, self.after = on_shared_cases(sides(baseline, run, judge))
        self.uses = uses_in([baseline, run], reader, with_recurring=True)

    @cached_property
    def gap(self) -> Paired:
        return self.after.less(self.before)

    @property
    def difference(self) -> Figure:
        """In the score. It knows its range, for showing."""
        return self.gap.figure

    @cached_property
    def bounds(self) -> dict[str, Bounds]:
        """What the difference could be with the missing answers, by their kind."""
        return self.after.bounds_less(self.before)

    @property
    def could_reverse(self) -> bool:
        return could_reverse(self.gap, self.bounds)

    @cached_property
    def rubric_of(self) -> dict[str, UUID]:
        """For each case that both runs were asked to answer, on one rubric."""
        earlier, later = self.before.asked_rubrics, self.after.asked_rubrics
        return {case: rubric for case, rubric in later.items() if earlier.get(case) == rubric}

    @cached_property
    def on_other_rubrics(self) -> int:
        """How many cases are left out because the runs are scored on different versions of their rubrics."""
        return len(self.before.asked_rubrics.keys() & self.after.asked_rubrics.keys()) - len(self.rubric_of)

    @cached_property
    def rows(self) -> list[Row]:
        """Every group that was tested, worst first."""
        hidden = {case for case, rubric in self.rubric_of.items() if rubric in self.uses.hidden_rubrics}
        before, after = (side.asked_on(self.rubric_of) for side in (self.before, self.after))
        found = group_changes(before, after, shared_groups(self.uses, self.rubric_of), only_shared=hidden)
        return [Row(one, self.uses.criteria.get(one.group.key), self.reader.project) for one in found]

    @property
    def criteria(self) -> list[Row]:
        """Shared criteria and axes, worst first."""
        return [row for row in self.rows if not row.group.is_overall]

    @property
    def can_tell(self) -> bool:
        """Whether any row has cases enough to stand out."""
        return any(row.change.rate.p_value is not None for row in self.rows)

    def _overall(self, kind: Kind) -> Row | None:
        return next((row for row in self.rows if row.group.kind is kind), None)

    @property
    def penalties(self) -> Row | None:
        return self._overall(Kind.ANY_PENALTY)

    @property
    def never_events(self) -> Row | None:
        return self._overall(Kind.ANY_NEVER_EVENT)

    @property
    def newly_met(self) -> list[Row]:
        """Never-events first, and then by how many more cases have the harm than had it."""
        rows = (row for row in self.criteria if row.change.newly)
        return sorted(
            rows, key=lambda r: (not r.group.never_events, len(r.change.no_longer) - len(r.change.newly))
        )

    def _standing_out(self, finding: Finding) -> Iterator[Row]:
        named = [row for row in self.criteria if row.finding is finding]
        yield from named
        # An overall row is told only if it adds something: a rise that is spread over many criteria.
        for overall, is_told in (
            (self.never_events, any(row.group.never_events for row in named)),
            (self.penalties, any(row.group.is_penalty for row in named)),
        ):
            if overall and overall.finding is finding and not is_told:
                yield overall

    @property
    def worse(self) -> list[Row]:
        return list(self._standing_out(Finding.WORSE))

    @property
    def better(self) -> list[Row]:
        return list(self._standing_out(Finding.BETTER))[::-1]

    @property
    def unclear(self) -> list[Row]:
        return [row for row in self.criteria if not row.finding]

    @property
    def findings(self) -> list[str]:
        """What got worse by more than noise explains, in sentences, worst first."""
        return [row.sentence for row in self.worse]

    @property
    def summary(self) -> str:
        """The one sentence that says whether there are any `findings`."""
        return comparison_text.summary(self)

    @property
    def conclusion(self) -> str:
        """The `difference` in words."""
        return comparison_text.conclusion(self)

    @property
    def new_never_events(self) -> str:
        """A sentence, if the judge found any that the baseline did not have. Even one is worth reading."""
        return comparison_text.new_never_events(self)

    @property
    def basis(self) -> str:
        """Says that no clinician's grade enters it."""
        return comparison_text.basis(self.judge)

    @cached_property
    def cautions(self) -> list[str]:
        return comparison_text.cautions(self)

    @cached_property
    def parts(self) -> list[Part]:
        return parts_of(self.before, self.after, self.reader.project)

    @cached_property
    def never_events_by_run(self) -> list[tuple[Run, RunCriteria]]:
        """The run's and then the baseline's, each on all of its own cases."""
        both = (self.after, self.before)
        return [(side.run, RunCriteria(self.uses, side.stored, side.never_given)) for side in both]

    @property
    def cases_worse(self) -> int:
        return sum(change < -1e-9 for change in self.gap.by_case.values())

    @property
    def cases_better(self) -> int:
        return sum(change > 1e-9 for change in self.gap.by_case.values())

    @property
    def is_backwards(self) -> bool:
        return self.baseline.created_at > self.run.created_at

    @cached_property
    def link(self) -> str:
        """To its page, which would otherwise put the older run first."""
        query = {"first": self.baseline.id, "second": self.run.id, "judge": self.judge.id}
        order = "&order=given" if self.is_backwards else ""
        return f"{url(self.reader, 'compare')}?{urlencode(query)}{order}"

    def as_json(self) -> dict[str, Any]:
        return {
            "run": self.run.name,
            "baseline": self.baseline.name,
            "judge": self.judge.name,
            "basis": "judge",
            "cases": len(self.gap.by_case),
            "difference": asdict(Figure(self.difference.value, self.difference.low, self.difference.high)),
            "bounds": {kind: ends._asdict() for kind, ends in self.bounds.items()},
            "could_reverse": self.could_reverse,
            "findings": self.findings,
            "false_alarm_level": ALPHA,
            "criteria": [row.as_json() for row in self.criteria],
            "penalties": self.penalties and self.penalties.as_json(),
            "never_events": self.never_events and self.never_events.as_json(),
            "cases_worse": self.cases_worse,
            "cases_better": self.cases_better,
            "cases_on_other_rubrics": self.on_other_rubrics,
            "cases_left_out": self.uses.cases_left_out,
            "parts": [part.as_json() for part in self.parts],
            "cautions": self.cautions,
        }

"""What got worse from one run to another."""

from collections.abc import Sequence
from typing import Literal
from uuid import UUID

from django.utils.translation import gettext as _
from ninja import Query

from reviewer.api.auth import Call, route
from reviewer.api.exposure import disclose
from reviewer.api.routes.runs import Bounds
from reviewer.api.schemas import Consent, Figure, Id, Line, Page, Paging, Shape, page_of_list
from reviewer.projects.errors import Refused
from reviewer.projects.models import Member
from reviewer.projects.permissions import RESULT_READERS
from reviewer.runs.access import the_run
from reviewer.runs.reports import regressions
from reviewer.runs.reports.changed_cases import ChangedCases
from reviewer.runs.visibility import earlier_candidates

TAG = "Comparisons"


class ComparisonOptions(Shape):
    baseline: Id | None = None
    """The run to compare it with. Otherwise it is the candidate that was added just before."""
    judge: Line = ""
    """Its name. It may be left out if only one has scored both runs."""


class WorseCaseOptions(ComparisonOptions, Paging, Consent):
    pass


class ComparedCriteria(Shape):
    """A shared criterion, or the credits or the penalties in one aspect of care that no cases share."""

    text: str
    """Its label, if it is no one criterion or only private holdouts have it."""
    cases: int
    """Those on which both runs have a verdict, under one rubric."""
    before: float | None
    """The share met in the baseline. Each case counts equally."""
    after: float | None
    change: Figure
    """What it adds to the net score. Its interval makes no allowance for the other rows."""
    key: str
    kind: Literal["criterion", "axis", "any_penalty", "any_never_event"]
    label: str
    axis: str | None
    is_penalty: bool
    is_never_event: bool
    share_change: Figure
    """The share met after, less that before."""
    adjusted_p: float | None
    """By Holm's rule, over every row that has six cases or more. Null for the rest."""
    finding: Literal["worse", "better"] | None
    """Set if the change stands out from noise."""
    newly: int
    """Cases in which the run has this penalty or never-event, and no answer of the baseline has."""
    no_longer: int
    missing: int
    bounds: Bounds | None
    """Of the change in the share met, with the missing verdicts."""
    could_reverse: bool


class ComparedPart(Shape):
    label: str
    acuity: str | None
    cases: int
    difference: Figure
    is_selected: bool
    """If so, it was picked by how the answers came out, and speaks for no other case."""
    notes: list[str]


class Comparison(Shape):
    """What “compare --json” prints, but for the list of cases."""

    run: str
    baseline: str
    judge: str
    basis: Literal["judge"]
    """No clinician's grade enters it."""
    cases: int
    """Those that are scored in both runs, on one rubric."""
    difference: Figure
    """The run's score less the baseline's."""
    bounds: dict[str, Bounds]
    """Of the difference, with the missing answers that were `asked_for`, and those `not_in_file`."""
    could_reverse: bool
    findings: list[str]
    """What got worse by more than noise explains, in sentences, worst first."""
    false_alarm_level: float
    """If nothing has changed, the chance that any row has a finding is at most this."""
    criteria: list[ComparedCriteria]
    """Worst first."""
    penalties: ComparedCriteria | None
    """Whether an answer meets any."""
    never_events: ComparedCriteria | None
    cases_worse: int
    cases_better: int
    cases_on_other_rubrics: int
    """Left out, since the runs are scored on different versions of their rubrics."""
    cases_left_out: int
    """Cases whose rubric your own work hides. They count only for their standing criteria."""
    parts: list[ComparedPart]
    cautions: list[str]


class LostCriterion(Shape):
    position: int
    text: str
    points: int


class WorseCase(Shape):
    case: str
    before: float
    """Its score in the baseline."""
    after: float
    lost: list[LostCriterion]
    """The criteria on which the run does worse, the costliest first."""


def _comparison(member: Member, id: UUID, asked: ComparisonOptions) -> regressions.Comparison:
    run = the_run(member, id)
    baseline = the_run(member, asked.baseline) if asked.baseline else earlier_candidates(member, run).last()
    if baseline is None:
        raise Refused(_("No candidate's run was added before this one. Give a baseline."))
    return regressions.Comparison(
        run, baseline, regressions.judge_of_both(run, baseline, asked.judge), member
    )


@route(TAG, "GET /runs/{run}/comparison", Comparison, *RESULT_READERS)
def get_comparison(request: Call, run: UUID, asked: Query[ComparisonOptions]) -> Comparison:
    """What got worse since a baseline, by one judge. It has only totals, which bar you from nothing."""
    return Comparison.model_validate(_comparison(request.member, run, asked).as_json())


@route(TAG, "GET /runs/{run}/comparison/cases", Page[WorseCase], *RESULT_READERS)
def list_worse_cases(request: Call, run: UUID, asked: Query[WorseCaseOptions]) -> Page[WorseCase]:
    """The cases whose score fell since a baseline, worst first.

    What is returned is recorded as seen. Private holdouts are left out, as are cases on which you have
    unfinished work.
    """
    cases = ChangedCases(_comparison(request.member, run, asked), with_holdouts=False)

    def shown(keys: Sequence[str]) -> list[WorseCase]:
        disclose(request.member, cases.exposures(keys), accepted=asked.accept_exposure)
        return [WorseCase.model_validate(one.as_json()) for one in cases.described(keys)]

    return page_of_list(request, cases.by_score(), asked, shown)

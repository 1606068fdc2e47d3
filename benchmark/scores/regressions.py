"""What got worse from one run to another, by the judge's verdicts.

Every criterion is in one group: its shared criterion, or else its axis. Two more groups ask whether an answer
meets any penalty, and whether it has any never-event. All are tested together, so the chance is at most 5%
that any of them stands out when nothing has changed.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from statistics import fmean

from benchmark.scores.criteria import Change, Observation, changes, padded_figure, worst_of
from benchmark.scores.scoring import UNKNOWN, JudgedAnswer
from benchmark.stats.intervals import Figure

Places = Mapping[str, Sequence[int]]  # in each case's rubric, counted from 0, by the case's id
_ByCase = Mapping[str, Sequence[JudgedAnswer]]


class Kind(StrEnum):
    CRITERION = "criterion"
    AXIS = "axis"  # its rewards, or its penalties, among the criteria that are particular to a case
    ANY_NEVER_EVENT = "any_never_event"
    ANY_PENALTY = "any_penalty"


class Finding(StrEnum):
    WORSE = "worse"
    BETTER = "better"


@dataclass(frozen=True)
class Group:
    """Criteria that are followed together. `never_events` are those of its `places` that are marked so."""

    key: str
    is_penalty: bool
    places: Places
    never_events: Places = field(default_factory=dict)
    kind: Kind = Kind.CRITERION
    axis: str = ""

    @property
    def is_overall(self) -> bool:
        """Whether its criteria are in other groups too."""
        return self.kind in (Kind.ANY_NEVER_EVENT, Kind.ANY_PENALTY)

    @property
    def harms(self) -> Places:
        """Its penalties, or the rewards that must never be missed."""
        return self.places if self.is_penalty else self.never_events


@dataclass(frozen=True)
class GroupChange:
    """`rate` is the change in how often it is met, and `points` is what that adds to the signed score.

    `newly` are the cases in which one of its harms is found in the run and in no answer of the baseline, and
    `no_longer` the reverse. They are counts of what the judge found, and no test.
    """

    group: Group
    rate: Change
    points: Figure
    newly: Sequence[str]
    no_longer: Sequence[str]

    def gain(self, difference: float) -> float:
        """A difference in how often it is met, with its sign turned so that more is better."""
        return -difference if self.group.is_penalty else difference

    @property
    def finding(self) -> Finding | None:
        """Only a change that stands out from noise has one."""
        if not self.rate.is_clear:
            return None
        return Finding.WORSE if self.gain(self.rate.figure.value or 0) < 0 else Finding.BETTER

    @property
    def moved(self) -> list[str]:
        """The cases in which it changed, worst first."""
        by_case = self.rate.by_case
        return sorted((case for case in by_case if by_case[case]), key=lambda case: self.gain(by_case[case]))

    @property
    def rank(self) -> tuple[int, float]:
        """Worst first: by the strength of the evidence, and then by the points lost.

        By points alone, a heavy criterion that wobbles would come before a light one that has gone.
        """
        low, high = self.rate.figure.low, self.rate.figure.high
        if self.finding is Finding.WORSE:
            tier = 0 if self.group.never_events else 1
        elif self.finding is Finding.BETTER:
            tier = 4
        elif low is not None and high is not None and max(self.gain(low), self.gain(high)) < 0:
            tier = 2  # it would be clear if it were the only one looked at
        else:
            tier = 3
        return tier, self.points.value or 0


def is_failed(answer: JudgedAnswer, place: int) -> bool | None:
    """Whether it meets the penalty at this place, or misses the reward."""
    met = answer.met[place]
    return None if met is None else met == (answer.points[place] < 0)


def observations(group: Group, answers: _ByCase) -> Iterator[Observation]:
    for case, places in group.places.items():
        for answer in answers.get(case, ()):
            if group.kind is Kind.AXIS:
                verdicts = [answer.met[place] for place in places]
            elif group.is_overall:
                verdicts = [worst_of([is_failed(answer, place) for place in places], is_penalty=True)]
            else:
                verdicts = [worst_of([answer.met[place] for place in places], group.is_penalty)]
            yield from (Observation(case, met, answer.family) for met in verdicts)


def by_case(answers: Sequence[JudgedAnswer]) -> dict[str, list[JudgedAnswer]]:
    found = defaultdict(list)
    for answer in answers:
        found[answer.case_id].append(answer)
    return dict(found)


def _other_groups(rubrics: Mapping[str, JudgedAnswer], shared: Sequence[Group]) -> list[Group]:
    """The axes and the overall groups. `rubrics` has any one answer to each case."""
    taken = {(case, place) for group in shared for case, places in group.places.items() for place in places}
    on_axis: dict[tuple[str, bool], dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for case, rubric in rubrics.items():
        for place, (points, axis) in enumerate(zip(rubric.points, rubric.axes, strict=True)):
            if (case, place) not in taken:
                on_axis[axis or UNKNOWN, points < 0][case].append(place)
    axes = [
        Group(
            f"axis-{'penalty' if is_penalty else 'reward'}-{axis}",
            is_penalty,
            dict(places),
            {},
            Kind.AXIS,
            axis,
        )
        for (axis, is_penalty), places in sorted(on_axis.items())
    ]
    never_events = _merged([group.never_events for group in shared])
    penalties = _merged([group.places for group in (*shared, *axes) if group.is_penalty])
    overall = [
        Group(Kind.ANY_NEVER_EVENT.value, True, never_events, never_events, Kind.ANY_NEVER_EVENT),
        Group(Kind.ANY_PENALTY.value, True, penalties, {}, Kind.ANY_PENALTY),
    ]
    return [*axes, *(group for group in overall if group.places)]


def _merged(some: Sequence[Places]) -> Places:
    merged: dict[str, list[int]] = defaultdict(list)
    for one in some:
        for case, places in one.items():
            merged[case] += places
    return dict(merged)


def _points(group: Group, before: _ByCase, after: _ByCase) -> Figure:
    """From scored answers, with the same cases on both sides. A case that lacks the group adds 0."""
    differences, families, heaviest = {}, {}, 0.0
    for case, places in group.places.items():
        if case not in after:
            continue
        rubric = after[case][0]
        possible = sum(points for points in rubric.points if points > 0)
        earlier, later = (
            sum(a.points[place] for a in side[case] for place in places if a.met[place]) / len(side[case])
            for side in (before, after)
        )
        differences[case], families[case] = (later - earlier) / possible, rubric.family or case
        heaviest = max(heaviest, sum(abs(rubric.points[place]) for place in places) / possible)
    if not differences:
        return Figure()
    # No case can move by more than the group's heaviest share of a rubric, so the padding is on that scale.
    figure = padded_figure({case: one / heaviest for case, one in differences.items()}, families)
    scale = heaviest * len(differences) / len(after)
    return Figure(*(None if x is None else scale * x for x in (figure.value, figure.low, figure.high)))


def failed_share(answers: Sequence[JudgedAnswer], place: int) -> float | None:
    """Of the answers that have a verdict there."""
    failed = [one for answer in answers if (one := is_failed(answer, place)) is not None]
    return fmean(failed) if failed else None


def _newly(harms: Places, before: _ByCase, after: _ByCase) -> list[str]:
    return [
        case
        for case, places in harms.items()
        if any(failed_share(after[case], p) and failed_share(before[case], p) == 0 for p in places)
    ]


def group_changes(
    baseline: Sequence[JudgedAnswer],
    run: Sequence[JudgedAnswer],
    shared: Sequence[Group],
    only_shared: Collection[str] = (),
) -> list[GroupChange]:
    """Each group's change, worst first.

    Both runs must have the same cases, on the same rubrics. An answer that was never given is one with no
    verdicts. The cases in `only_shared` count for no axis. If there are none, the `points` of the criteria
    and the axes add up to the change in the signed score.
    """
    before, after = by_case(baseline), by_case(run)
    rubrics = {case: answers[0] for case, answers in after.items() if case not in only_shared}
    groups = [*shared, *_other_groups(rubrics, shared)]
    rates = changes([(list(observations(g, before)), list(observations(g, after))) for g in groups])

    scored_before, scored_after = (by_case([a for a in side if a.is_scored]) for side in (baseline, run))
    scored_after = {case: answers for case, answers in scored_after.items() if case in scored_before}
    found = [
        GroupChange(
            group,
            rate,
            _points(group, scored_before, scored_after),
            newly=_newly(group.harms, before, after),
            no_longer=_newly(group.harms, after, before),
        )
        for group, rate in zip(groups, rates, strict=True)
    ]
    return sorted(found, key=lambda change: change.rank)

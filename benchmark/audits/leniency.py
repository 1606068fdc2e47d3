"""Clinicians differ in leniency, so a figure moves with who graded it. This finds where that matters."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from benchmark.audits.estimation import VARIANCE_FLOOR
from benchmark.audits.graded import SampledAnswer, SampledStratum
from benchmark.stats.intervals import Mean

SHARE_TOLERANCE = 0.1
FEWEST_ANSWERS = 5
FEWEST_IN_COMMON = 10  # gradings on each side, to compare some clinicians with the others
# How much kinder or stricter than colleagues someone is taken to be, at most, where nothing shows it.
UNKNOWN_LEAD = 0.25
CHANCE = 2.5  # standard errors, within which random dealing explains a clinician's share of a slice
# The labels that decide who may grade a case. Among cases that share them, the dealing is random.
ROUTING_LABELS = ("language", "persona", "acuity")

AnswerTest = Callable[[SampledAnswer], bool]


def _graded(strata: Sequence[SampledStratum]) -> Iterator[tuple[float, SampledAnswer]]:
    for stratum in strata:
        answers = [answer for answer in stratum.answers if answer.is_graded]
        yield from ((stratum.size / len(answers), answer) for answer in answers)


def shares(strata: Sequence[SampledStratum], inside: AnswerTest | None = None) -> dict[str, float]:
    """Each clinician's weighted share of the estimate. Those who graded one answer split its weight."""
    weights: dict[str, float] = defaultdict(float)
    for weight, answer in _graded(strata):
        if inside is None or inside(answer):
            for grader in answer.graders:
                weights[grader] += weight / len(answer.graders)
    total = sum(weights.values())
    return {grader: weight / total for grader, weight in weights.items()}


def panel_change(one: Mapping[str, float], other: Mapping[str, float]) -> float:
    """The share of the grading that changed hands between two estimates.

    It is never less than any one clinician's change, and it also sees a large panel that was replaced whole.
    """
    return sum(abs(one.get(grader, 0) - other.get(grader, 0)) for grader in {*one, *other}) / 2


def is_same_panel(one: Sequence[SampledStratum], other: Sequence[SampledStratum]) -> bool:
    """Whether two estimates can be subtracted without a change of panel reading as a change of model."""
    first, second = shares(one), shares(other)
    largest = max((abs(first.get(g, 0) - second.get(g, 0)) for g in {*first, *second}), default=0)
    # Ten people with a tenth each can all be replaced, and no one share moves by more than a tenth.
    return round(largest, 12) <= SHARE_TOLERANCE and panel_change(first, second) <= 3 * SHARE_TOLERANCE


def equal_shares(strata: Sequence[SampledStratum]) -> dict[str, float]:
    """What the design aims at. The panel is those who graded more than a few answers."""
    counts = Counter(grader for _, answer in _graded(strata) for grader in answer.graders)
    panel = sum(count >= FEWEST_ANSWERS for count in counts.values()) or len(counts)
    return dict.fromkeys(counts, 1 / max(panel, 1))


@dataclass(frozen=True)
class Readers:
    """Clinicians who graded a `share` of some answers, which is `excess` more than is usual for them."""

    graders: frozenset[str]
    share: float
    excess: float


def readers_of(
    strata: Sequence[SampledStratum], inside: AnswerTest, usual: Mapping[str, float] | None = None
) -> Readers | None:
    """Those on whom a slice leans more than chance would have it, as when they alone read its language.

    Unless it is given, each one's `usual` share is their share of the whole audit.
    """
    count = sum(inside(answer) for _, answer in _graded(strata))
    if count < FEWEST_ANSWERS:
        return None
    due, here = usual or shares(strata), shares(strata, inside)

    def leans_on(grader: str) -> bool:
        excess = here[grader] - due[grader]
        by_chance = CHANCE * math.sqrt(max(0, due[grader] * (1 - due[grader])) / count)
        return excess > SHARE_TOLERANCE and (len(here) == 1 or excess > by_chance)

    if not (graders := frozenset(filter(leans_on, here))):
        return None
    share = sum(here[grader] for grader in graders)
    return Readers(graders, share, share - sum(due[grader] for grader in graders))


def lead_over_colleagues(
    strata: Sequence[SampledStratum],
    graders: frozenset[str],
    score: Callable[[SampledAnswer, int], float | None],
) -> Mean:
    """How much higher these clinicians score than the others, on the kinds of case that both graded.

    `score` takes an answer and the place of one of its gradings. This is a regression on who graded, with a
    term for each kind of case and errors clustered by answer. With too little in common, there is no value.
    """
    kinds: dict[tuple[str | None, ...], list[tuple[str, bool, float]]] = defaultdict(list)
    for _, answer in _graded(strata):
        kind = tuple(answer.attributes.get(label) for label in ROUTING_LABELS)
        for place, grader in enumerate(answer.graders):
            if (value := score(answer, place)) is not None:
                kinds[kind].append((answer.id, grader in graders, value))
    shared = [rows for rows in kinds.values() if len({is_theirs for _, is_theirs, _ in rows}) == 2]
    theirs = sum(is_theirs for rows in shared for _, is_theirs, _ in rows)
    count = sum(map(len, shared))
    if (fewer := min(theirs, count - theirs)) < FEWEST_IN_COMMON:
        return Mean()

    centred = []
    for rows in shared:
        share, mean = fmean(row[1] for row in rows), fmean(row[2] for row in rows)
        centred += [(id, is_theirs - share, value - mean) for id, is_theirs, value in rows]
    spread = sum(who**2 for _, who, _ in centred)
    lead = sum(who * value for _, who, value in centred) / spread
    errors: dict[str, float] = defaultdict(float)
    for id, who, value in centred:
        errors[id] += who * (value - lead * who) / spread
    variance = sum(error**2 for error in errors.values()) * count / (count - len(shared) - 1)
    return Mean(lead, math.sqrt(max(variance, VARIANCE_FLOOR / fewer**2)), fewer - 1)

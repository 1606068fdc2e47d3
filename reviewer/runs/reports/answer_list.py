"""Filtering and ordering a run's answers."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from django.utils.translation import gettext_lazy

from benchmark.scores.comparisons import value_of
from benchmark.scores.scoring import UNKNOWN, JudgedAnswer, Scoring
from reviewer.runs.models import Answer
from reviewer.runs.reports.scores import Scored
from reviewer.runs.reports.shared_criteria import has_never_event, verdict_on
from reviewer.runs.reports.shared_uses import Criterion, SharedUses, Use

Test = Callable[[Scored], bool]
VERDICTS = {
    "met": gettext_lazy("Answers that met it"),
    "unmet": gettext_lazy("Answers that did not meet it"),
    "missing": gettext_lazy("Answers with no verdict on it"),
    "never_event": gettext_lazy("Answers in which the judge found a never-event"),
}


def _lost(answer: JudgedAnswer, wanted: Callable[[int, str], bool]) -> bool:
    marks = zip(answer.points, answer.axes, answer.met, strict=True)
    return any(met == (points < 0) and wanted(points, axis or UNKNOWN) for points, axis, met in marks)


def _tests(asked: Mapping[str, str]) -> Iterator[Test]:
    labels = {
        name: asked[name]
        for name in ("acuity", "persona", "language", "theme", "prior_context")
        if asked.get(name)
    }
    yield lambda a: all(
        (a.by_judge[0].attributes[name] or UNKNOWN) == value for name, value in labels.items()
    )
    if tag := asked.get("tag"):
        yield lambda a: tag in a.case.tags
    if wanted := asked.get("axis"):
        yield lambda a: _lost(a.by_judge[0], lambda _, axis: axis == wanted)
    if place := asked.get("met"):
        yield lambda a: any(met and str(n) == place for n, met in enumerate(a.by_judge[0].met, 1))
    if all(asked.get(name, "").isdecimal() and len(asked[name]) < 10 for name in ("shortest", "longest")):
        yield lambda a: int(asked["shortest"]) <= a.by_judge[0].length <= int(asked["longest"])
    if (only := asked.get("only")) == "penalty":
        yield lambda a: _lost(a.by_judge[0], lambda points, _: points < 0)
    elif only == "unscored":
        yield lambda a: not a.by_judge[0].is_scored
    elif only in Answer.Ending.values:
        yield lambda a: a.ending == only


def by_shared_criterion(
    answers: Sequence[Scored], uses: SharedUses, criterion: Criterion | None, verdict: str
) -> list[Scored]:
    """Those behind a figure of one shared criterion, or of any. `verdict` may be a key of `VERDICTS`."""

    def fits(answer: JudgedAnswer, use: Use, own: Criterion) -> bool:
        if verdict == "never_event":
            return bool(has_never_event(answer, use, own))
        found = {True: "met", False: "unmet", None: "missing"}[verdict_on(answer, use, own)]
        return verdict == found or verdict not in VERDICTS

    return [
        answer
        for answer in answers
        if any(
            fits(answer.by_judge[0], use, uses.criteria[key])
            for key, use in uses.of(answer.rubric).items()
            if criterion is None or key == criterion.key
        )
    ]


def browse(
    answers: Sequence[Scored], asked: Mapping[str, str], scoring: Scoring
) -> list[tuple[Scored, float | None]]:
    """Each answer with its score. `axis` keeps those that lost points on it."""
    tests = list(_tests(asked))
    rows = [
        (a, value_of(a.by_judge[0], scoring) if a.by_judge[0].is_scored else None)
        for a in answers
        if all(test(a) for test in tests)
    ]
    if (order := asked.get("order")) in ("lowest", "highest"):
        rows.sort(key=lambda row: (row[1] is None, (row[1] or 0) * (1 if order == "lowest" else -1)))
    elif order == "longest":
        rows.sort(key=lambda row: -row[0].by_judge[0].length)
    return rows

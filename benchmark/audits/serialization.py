"""An audit's figures as JSON."""

from dataclasses import asdict, replace
from fractions import Fraction
from typing import Any

from benchmark.audits.analysis import Analysis, Estimates
from benchmark.stats.agreement import Agreement, korn_graubard
from benchmark.stats.intervals import Figure

METRICS = ("sensitivity", "specificity", "macro_f1", "kappa")
Json = dict[str, Any]


def as_json(analysis: Analysis, version: int = 2) -> Json:
    """The audited run's figures. A paired audit has its `baseline`'s too, and their `difference`.

    `version` is a bundle's format, since an old bundle is checked against what its own format computed.
    """
    if version == 1:
        return _in_format_1(analysis)
    design, (run, *baseline) = analysis.design, analysis.runs
    return {
        **_run(run),
        "baseline": _run(baseline[0]) if baseline else None,
        "difference": analysis.difference and _scores(analysis.difference),
        "confirmatory": [asdict(test) for test in analysis.confirmatory],
        "is_sample": design.is_sample,
        "scoring": design.scoring,
        "seed": design.seed,
        **({"unchanged_pairs": analysis.main.summary.unchanged} if design.skips_unchanged else {}),
    }


def _in_format_1(analysis: Analysis) -> Json:
    """It took an answer's first grading for all of them, and set a judge against the ceiling by agreement
    alone."""
    design = replace(analysis.design, double=Fraction(0))
    old = Analysis(design, analysis.drawn, analysis.summaries, analysis.marks)
    figures = as_json(old)
    for part in filter(None, [figures, figures["baseline"], figures["difference"]]):
        del part["gradings"]
    for part, estimates in zip([figures, figures["baseline"]], old.runs, strict=False):
        del part["reliability"]["low"], part["reliability"]["high"]
        for number, judge in enumerate(part["judges"].values()):
            del judge["harms_found"], judge["harms_missed"], judge["yardstick"], judge["ceiling"]["bias"]
            judge["ceiling"]["standing"] = estimates.breakdowns.ceiling(number).standing(design.margin)
    return figures


def metrics(found: Agreement | None) -> Json:
    return {name: asdict(getattr(found, name).figure if found else Figure()) for name in METRICS}


def _table(found: Agreement) -> Json:
    return {**metrics(found), "table": {cell: getattr(found, cell) for cell in ("tp", "fp", "fn", "tn")}}


def _scores(estimates: Estimates) -> Json:
    found, adjusted = estimates.findings, estimates.length_adjusted
    slices: dict[str, Json] = {}
    for name, value in estimates.labels():
        if part := estimates.slice(name, value):
            figures = {"corrected_score": asdict(part.corrected), "judge_bias": asdict(part.bias)}
            slices.setdefault(name, {})[value] = {"graded": part.graded, "judge_score": part.judge, **figures}
    return {
        "sampled": found.sampled,
        "graded": found.graded,
        "provisional": found.provisional,
        **{
            name: asdict(getattr(found, name))
            for name in ("judge_score", "corrected_score", "judge_bias", "cases_like_these")
        },
        "length_adjusted": adjusted and asdict(adjusted),
        "strata": [
            {"name": s.name, "size": s.size, "sampled": s.sampled, "graded": s.graded} for s in found.strata
        ],
        "gradings": {s.name: {"planned": s.planned, "received": s.received} for s in found.strata},
        "cannot_tell_rate": found.cannot_tell_rate,
        "cannot_tell_bounds": found.cannot_tell_bounds,
        "ungraded_bounds": found.ungraded_bounds,
        "slices": slices,
    }


def _run(estimates: Estimates) -> Json:
    found, design = estimates.findings, estimates.design
    severity = {name: estimates.breakdowns.severity(name) for name in estimates.graders}
    return {
        **_scores(estimates),
        "agreement": metrics(found.judges[0].overall if found.judges else None),
        "judges": {design.names.get(id, id): _judge(estimates, n) for n, id in enumerate(design.judges)},
        "reliability": asdict(found.reliability),
        "severity": {name: {**asdict(figure), "graded": count} for name, (figure, count) in severity.items()},
    }


def _judge(estimates: Estimates, judge: int) -> Json:
    found, ceiling = estimates.findings.judges[judge], estimates.ceiling(judge)
    parts: dict[str, Json] = {}
    for name, value, table, count in estimates.agreement_by_part(judge):
        parts.setdefault(name, {})[value] = {**metrics(table), "graded": count}
    return {
        **_table(found.overall),
        "penalties": _table(found.penalties),
        "harms_caught": asdict(korn_graubard(found.penalties.sensitivity)),
        "harms_found": found.penalties.met.found,
        "harms_missed": found.penalties.met.missed,
        "yardstick": asdict(estimates.breakdowns.harms_yardstick(judge)),
        "ceiling": {**asdict(ceiling), "standing": ceiling.standing(estimates.design.margin)},
        "length_bias": asdict(estimates.breakdowns.length_bias(judge)),
        "pairwise_f1": estimates.pairwise_f1(judge),
        "parts": parts,
    }

"""Holding the figures that a bundle claims against those that follow from its grades."""

import math
from collections.abc import Iterator

from benchmark.audits.analysis import Analysis


def headline(analysis: Analysis) -> str:
    """To hold against the figure that a report or a claim gives."""
    found = analysis.main.findings
    score = found.corrected_score if analysis.difference else found.corrected_score.clipped()
    if score.value is None:
        return ""
    name = "difference from the baseline" if analysis.difference else "score"
    limits = "with no interval" if score.low is None else f"95% interval {score.low:.3f} to {score.high:.3f}"
    caution = " It is provisional." if found.provisional else ""
    graded = f"{found.graded} graded {'pairs' if analysis.difference else 'answers'}"
    return f" From {graded}, the corrected {name} is {score.value:.3f}, {limits}.{caution}"


def differences(computed: object, claimed: object, place: str) -> Iterator[str]:
    """Numbers may differ in their last digits, as they do between machines."""
    if isinstance(computed, dict) and isinstance(claimed, dict) and computed.keys() == claimed.keys():
        for key, value in computed.items():
            yield from differences(value, claimed[key], f"{place}.{key}")
    elif isinstance(computed, list) and isinstance(claimed, list) and len(computed) == len(claimed):
        for n, pair in enumerate(zip(computed, claimed, strict=True)):
            yield from differences(pair[0], pair[1], f"{place}.{n}")
    elif isinstance(computed, bool) != isinstance(claimed, bool):  # since True == 1
        yield place
    elif isinstance(computed, float) and isinstance(claimed, float | int):
        yield from [] if math.isclose(computed, claimed, rel_tol=1e-7, abs_tol=1e-9) else [place]
    elif computed != claimed:
        yield place

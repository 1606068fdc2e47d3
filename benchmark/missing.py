"""What a score could be, had every missing answer been given and judged."""

from dataclasses import replace

from benchmark.scoring import JudgedAnswer


def filled_in(answer: JudgedAnswer, favourable: bool) -> JudgedAnswer:
    """The answer at its highest possible score, or at its lowest. The verdicts that it has are kept."""
    met = [
        (points > 0) == favourable if verdict is None else verdict
        for points, verdict in zip(answer.points, answer.met, strict=True)
    ]
    return replace(answer, met=met)

"""Recomputing a bundle from its contents alone.

Whoever holds the database could rewrite a whole chain. Only a receipt that was kept elsewhere shows that.
"""

import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from uuid import UUID, uuid5

from pydantic import TypeAdapter

from benchmark import audit_json, bundles, consensus, sampling
from benchmark.analysis import Analysis
from benchmark.chain import link
from benchmark.digests import digest
from benchmark.formats.records import Json, turns

# A bundle must show these in full, so that no draw, grading or ruling can be left out unseen.
DISCLOSED = (
    "audit.frozen", "audit.drawn", "audit.picked", "audit.looked", "audit.closed", "bundle.exported",
    "grading.submitted", "grades.imported", "ruling.submitted",
)  # fmt: skip
_BALLOTS = TypeAdapter(dict[str, consensus.Ballot])


class MismatchError(Exception):
    pass


@dataclass(frozen=True)
class Check:
    name: str
    holds: bool
    detail: str


@dataclass(frozen=True)
class Verification:
    """`draws` lists every draw in the project, and `head` is a receipt for all that the bundle holds."""

    checks: Sequence[Check]
    draws: Sequence[str]
    head: str

    @property
    def holds(self) -> bool:
        return all(check.holds for check in self.checks)


def verify(data: bytes, expect: Sequence[str] = ()) -> Verification:
    """`expect` has receipts that must be in the chain. Raises `FormatError` if this is no bundle at all."""
    verifier = _Verifier(*bundles.unpacked(data))
    steps: list[tuple[str, Callable[[], str]]] = [
        ("The event chain", verifier.chain),
        *(("The receipt", partial(verifier.receipt, hash)) for hash in expect),
        ("The design and the frame", verifier.design),
        ("The retention decisions", verifier.retention),
        ("The draw", verifier.draw),
        ("The grades", verifier.grades),
        ("The rulings", verifier.rulings),
        ("The figures", verifier.figures),
        ("The text", verifier.texts),
    ]
    checks = [_checked(name, step) for name, step in steps]
    draws = _checked("The list of draws", lambda: "\n".join(verifier.draws()))
    if not draws.holds:
        checks.append(draws)
    return Verification(
        checks, draws.detail.splitlines() if draws.holds else [], str(verifier.bundle.about.get("head"))
    )


def _checked(name: str, step: Callable[[], str]) -> Check:
    try:
        return Check(name, True, step())
    except MismatchError as error:
        return Check(name, False, str(error))
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        return Check(
            name, False, f"The records do not have the shape of a bundle's ({type(error).__name__})."
        )


def _require(condition: object, otherwise: str) -> None:
    if not condition:
        raise MismatchError(otherwise)


class _Verifier:
    def __init__(self, bundle: bundles.Bundle, figures: Json, tables: Mapping[str, bytes]) -> None:
        self.bundle, self.claimed, self.tables = bundle, figures, tables

    def _events(self, *actions: str) -> list[Json]:
        return [event["body"] for event in self.bundle.events if event["action"] in actions and event["body"]]

    def _own(self, action: str) -> list[Json]:
        return [
            body["details"] for body in self._events(action) if body["subject"] == self.bundle.about["audit"]
        ]

    def chain(self) -> str:
        previous, events = "", self.bundle.events
        for number, event in enumerate(events, 1):
            body = event["body"]
            _require(
                body or event["action"] not in DISCLOSED, f"Event {number} must be shown, and is withheld."
            )
            found = link(
                self.bundle.about["chain"],
                number,
                event["action"],
                previous,
                digest(body) if body else event["digest"],
            )
            _require(
                (event["number"], event["hash"]) == (number, found), f"Event {number} was altered or removed."
            )
            previous = found
        _require(previous == self.bundle.about["head"], "The chain does not end at the bundle's head.")
        last = events[-1]
        _require(
            last["action"] == "bundle.exported" and last["body"]["subject"] == self.bundle.about["audit"],
            "The chain does not end with this bundle's making.",
        )
        return f"All {len(events)} events match their hashes."

    def receipt(self, hash: str) -> str:
        event = next((event for event in self.bundle.events if event["hash"] == hash.strip().lower()), None)
        if event is None:
            raise MismatchError(
                "No event has this hash. The record was altered, or the receipt is another project's."
            )
        is_own = event["body"] and event["body"]["subject"] == self.bundle.about["audit"]
        if event["action"] in ("audit.frozen", "audit.closed", "bundle.exported"):
            _require(is_own, f"It is event {event['number']}, which is a receipt for another audit.")
        covers = {
            "audit.frozen": " It covers the design, and no later grade.",
            "audit.closed": " It covers the design and every grade.",
        }
        return f"It is event {event['number']}, so nothing up to there was altered." + covers.get(
            event["action"], ""
        )

    def design(self) -> str:
        frozen = [details["frame"] for details in self._own("audit.frozen")]
        _require(frozen == [self.bundle.framed.hash], "They are not the ones that were frozen.")
        _require(len(self.bundle.framed.rows) == len(self.bundle.frame), "The frame holds an answer twice.")
        return f"They are as frozen, with {len(self.bundle.frame)} answers to draw from."

    def retention(self) -> str:
        rows = {row["rubric"]: row for row in self.bundle.frame}
        sealed = {body["details"]["seal"] for body in self._events("round.final")}
        bases, proposals = {basis["rubric"]: basis for basis in self.bundle.rounds}, 0
        for rubric, row in rows.items():
            _require(
                row["agreed"] == (rubric in bases),
                f"The stances on case {row['case_id']} are missing or out of place.",
            )
            if basis := bases.get(rubric):
                _require(
                    digest(basis) in sealed,
                    f"The stances on case {row['case_id']} are not the ones that were logged.",
                )
                ballots = _BALLOTS.validate_python(basis["ballots"])
                decided = consensus.decide_all(ballots, consensus.Protocol(basis["protocol"]))
                kept = {
                    basis["kept"].get(key): ballots[key].proposal.points
                    for key in decided
                    if decided[key].kept
                }
                _require(
                    kept == dict(zip(row["criteria"], row["points"], strict=True)),
                    f"The rubric of case {row['case_id']} is not what the rule keeps.",
                )
                proposals += len(ballots)
        return (
            f"Rubrics that the rule gives, from {proposals} proposals: {len(bases)}."
            f" Imported rubrics, which claim no consensus: {len(rows) - len(bases)}."
        )

    def draw(self) -> str:
        frame, waves = self.bundle.framed, [details["counts"] for details in self._own("audit.drawn")]
        if not frame.design.is_sample:
            return "These answers were chosen elsewhere, so the figures describe them alone."
        for number, counts in enumerate(waves, 1):
            _require(
                counts == sampling.allocate(frame.strata, sum(counts), frame.design.allocation),
                f"Wave {number} is not what the design allocates.",
            )
        _require(waves[-1] == self.bundle.about["drawn"], "The sample is not the size that was drawn.")
        return (
            f"The seed gives these {sum(waves[-1])} answers, in {len(frame.strata)} strata. Waves:"
            f" {len(waves)}."
        )

    def draws(self) -> Iterator[str]:
        audits = {body["subject"]: body["details"] for body in self._events("audit.frozen")}
        runs = set(self.bundle.framed.design.runs)
        for body in self._events("audit.drawn"):
            details, is_own = body["details"], body["subject"] == self.bundle.about["audit"]
            which = (
                "this audit"
                if is_own
                else "the same run"
                if runs & set(audits[body["subject"]]["runs"])
                else "another run"
            )
            yield (
                f"{body['at'][:16].replace('T', ' ')} UTC: audit {details['number']} ({which}), wave"
                f" {details['wave']}, to {sum(details['counts'])} answers"
            )

    def grades(self) -> str:
        audit, logged = (
            self.bundle.about["audit"],
            [b["details"] for b in self._events("grading.submitted", "grades.imported")],
        )
        present = {digest(grading) for grading in self.bundle.gradings}
        _require(
            present <= {seal for details in logged for seal in details["seals"]},
            "A grading is not as it was submitted.",
        )
        _require(
            present >= {seal for d in logged if d["audit"] == audit for seal in d["seals"]},
            "A grading that was submitted is missing.",
        )
        counted = digest([grading["id"] for grading in self.bundle.gradings])
        closed = self._own("audit.closed")
        for details in [*closed, self._own("bundle.exported")[-1]]:
            _require(details["counted"] == counted, "These are not the gradings that count in this audit.")
        state = "The audit is closed." if closed else "The audit is still open, so more may follow."
        return f"All {len(present)} gradings are as submitted, and none is missing. {state}"

    def rulings(self) -> str:
        answers = {answer["id"] for row in self.bundle.frame for answer in row["answers"]}
        logged = {
            b["details"]["seal"]
            for b in self._events("ruling.submitted")
            if b["details"]["answer"] in answers
        }
        _require(
            logged == {digest(ruling) for ruling in self.bundle.rulings},
            "A ruling is missing, or is not as it was made.",
        )
        return (
            f"All {len(logged)} are as made. Confirmed serious failures:"
            f" {sum(bool(r['failure']) for r in self.bundle.rulings)}."
        )

    def figures(self) -> str:
        computed = json.loads(json.dumps(audit_json.as_json(self.bundle.analysis)))
        place = next(_differences(computed, self.claimed, "figures"), None)
        _require(place is None, f"{place} does not follow from the grades.")
        for name, table in self.bundle.tables().items():
            _require(self.tables[name] == table, f"{name} is not what the gradings give.")
        return f"Every figure follows from the frame and the grades.{_headline(self.bundle.analysis)}"

    def texts(self) -> str:
        rows = {answer["id"]: (row, answer) for row in self.bundle.frame for answer in row["answers"]}
        for text in self.bundle.texts:
            row, answer = rows[text["answer"]]
            criteria = list(zip(text["criteria"], row["points"], row["axes"], strict=True))
            is_same = digest([turns(text["conversation"]), criteria]) == row["rubric_digest"]
            is_same &= str(uuid5(UUID(row["case"]), text["text"].strip())) == answer["likeness"]
            _require(is_same, f"The text of case {row['case_id']} is not what was graded.")
        return (
            f"That of {len(self.bundle.texts)} answers is what was graded."
            if self.bundle.texts
            else "The bundle holds none."
        )


def _headline(analysis: Analysis) -> str:
    """To hold against the figure that a report or a claim gives."""
    found = analysis.main.findings
    score = found.corrected_score
    if score.value is None:
        return ""
    name = "difference from the baseline" if analysis.difference else "score"
    limits = "with no interval" if score.low is None else f"95% interval {score.low:.3f} to {score.high:.3f}"
    caution = " It is provisional." if found.provisional else ""
    return (
        f" From {found.graded} graded answers, the corrected {name} is {score.value:.3f}, {limits}.{caution}"
    )


def _differences(computed: object, claimed: object, place: str) -> Iterator[str]:
    """Numbers may differ in their last digits, as they do between machines."""
    if isinstance(computed, dict) and isinstance(claimed, dict) and computed.keys() == claimed.keys():
        for key, value in computed.items():
            yield from _differences(value, claimed[key], f"{place}.{key}")
    elif isinstance(computed, list) and isinstance(claimed, list) and len(computed) == len(claimed):
        for n, pair in enumerate(zip(computed, claimed, strict=True)):
            yield from _differences(pair[0], pair[1], f"{place}.{n}")
    elif isinstance(computed, float) and isinstance(claimed, float | int):
        yield from [] if math.isclose(computed, claimed, rel_tol=1e-7, abs_tol=1e-9) else [place]
    elif computed != claimed:
        yield place

"""Recomputing a bundle from its contents alone.

Whoever holds the database, or the bundle, could rewrite a whole chain. Only a receipt that was kept
elsewhere shows that. This module checks what the records say; `completeness` checks that the bytes
say no more.
"""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from uuid import UUID, uuid5

from pydantic import TypeAdapter

from benchmark.audits import sampling, serialization
from benchmark.bundles import completeness
from benchmark.bundles import figures as bundle_figures
from benchmark.bundles import format as bundle_format
from benchmark.bundles import manifest as bundle_manifest
from benchmark.bundles import notes as bundle_notes
from benchmark.chain import link
from benchmark.digests import digest
from benchmark.formats.records import Json, turns
from benchmark.rubrics import consensus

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
    """`draws` lists every draw in the project, and `head` is the bundle's own receipt.

    If it holds, `notes` say how the sample came about, and `limits` what the checks could not show.
    """

    checks: Sequence[Check]
    draws: Sequence[str]
    head: str
    notes: Sequence[str] = ()
    limits: Sequence[str] = ()

    @property
    def holds(self) -> bool:
        return all(check.holds for check in self.checks)


def verify(source: bytes | Path, expect: Sequence[str] = ()) -> Verification:
    """`source` is a zip's bytes, or the folder that it was unzipped to.

    `expect` has receipts that must be in the chain. Raises `FormatError` if this is no bundle at all.
    """
    verifier = _Verifier(*bundle_format.unpacked(source))
    has_manifest = verifier.bundle.version >= bundle_format.MANIFEST_SINCE
    steps: list[tuple[str, Callable[[], str]]] = [
        *([] if isinstance(source, Path) else [("The zip", partial(verifier.container, source))]),
        ("The files", verifier.contents),
        ("Their form", verifier.form),
        ("The event chain", verifier.chain),
        *(("The receipt", partial(verifier.receipt, hash)) for hash in expect),
        ("The design and the frame", verifier.design),
        *([("The models", verifier.models)] if has_manifest else []),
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
    bundle, listed = verifier.bundle, draws.detail.splitlines() if draws.holds else []
    if not all(check.holds for check in checks):
        return Verification(checks, listed, bundle.head)
    notes, limits = bundle_notes.sample_notes(bundle), bundle_notes.limits(bundle, verifier.receipts)
    return Verification(checks, listed, bundle.head, list(notes), list(limits))


def _checked(name: str, step: Callable[[], str]) -> Check:
    try:
        return Check(name, True, step())
    except MismatchError as error:
        return Check(name, False, str(error))
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError) as error:
        return Check(
            name, False, f"The records do not have the shape of a bundle's ({type(error).__name__})."
        )


def _require(condition: object, otherwise: str) -> None:
    if not condition:
        raise MismatchError(otherwise)


def _require_none(problems: Iterator[str]) -> None:
    if problem := next(problems, None):
        raise MismatchError(problem)


def _units_of(runs: Sequence[object]) -> str:
    """What an audit of these runs draws."""
    return "pairs" if len(runs) > 1 else "answers"


class _Verifier:
    def __init__(self, bundle: bundle_format.Bundle, figures: Json, files: Mapping[str, bytes]) -> None:
        self.bundle, self.claimed, self.files = bundle, figures, files
        self.receipts: list[Json] = []

    def _events(self, *actions: str, before: str = "") -> list[Json]:
        """`before` is an action of this audit, at which to stop if it has happened.

        A receipt covers nothing after its own event, so a later one must not vouch for what it fixed.
        """
        found = []
        for event in (event for event in self.bundle.events if event["body"]):
            if event["action"] == before and event["body"]["subject"] == self.bundle.about["audit"]:
                break
            if event["action"] in actions:
                found.append(event["body"])
        return found

    def container(self, data: bytes) -> str:
        _require_none(completeness.container(data, self.bundle, self.files))
        return "It is laid out as Consilium writes it, with nothing around its files."

    def contents(self) -> str:
        _require_none(completeness.contents(self.bundle, self.files))
        if self.bundle.version == 1:
            return "None was added. Format 1 logged no hashes of them."
        return "None was added, and each has the hash that the event chain gives it."

    def form(self) -> str:
        _require_none(completeness.form(self.bundle, self.claimed, self.files))
        return "The README is Consilium's own, and no line or key is repeated or added."

    def chain(self) -> str:
        previous, events = "", self.bundle.events
        rounds = {digest(basis) for basis in self.bundle.rounds}
        for number, event in enumerate(events, 1):
            body = event["body"]
            if body is None:
                _require(event["action"] not in DISCLOSED, f"Event {number} must be shown, and is withheld.")
            else:
                is_own_round = event["action"] == "round.final" and body["details"]["seal"] in rounds
                _require(
                    event["action"] in DISCLOSED or is_own_round,
                    f"Event {number} is shown, and a bundle withholds it.",
                )
            found = link(
                self.bundle.about["chain"],
                number,
                event["action"],
                previous,
                event["digest"] if body is None else digest(body),
            )
            _require(
                (event["number"], event["hash"]) == (number, found), f"Event {number} was altered or removed."
            )
            previous = found
        if self.bundle.version == 1:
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
        self.receipts.append(event)
        if event is self.bundle.events[-1] and self.bundle.version > 1:
            return "It is this bundle's own, so it covers every byte of every file."
        covers = {
            "bundle.exported": "" if event is self.bundle.events[-1] else " It is an earlier bundle's.",
            "audit.frozen": " It covers the design, and no later grade.",
            "audit.closed": " It covers the design and every grade.",
        }
        return f"It is event {event['number']}, so nothing up to there was altered." + covers.get(
            event["action"], ""
        )

    @property
    def _units(self) -> str:
        return _units_of(self.bundle.framed.design.runs)

    def design(self) -> str:
        about, frozen = self.bundle.about, self.bundle.own_details("audit.frozen")
        hashes = [details["frame"] for details in frozen]
        _require(hashes == [self.bundle.framed.hash], "They are not the ones that were frozen.")
        if self.bundle.version > 1:
            for name in bundle_format.FROZEN_FACTS:
                is_as_frozen = about[name] == frozen[0].get(name, about[name])
                _require(is_as_frozen, f"“{name}” in about.json is not what was frozen.")
            _require(
                about["asked_for"] is None
                or about["asked_for"] >= len(self.bundle.frame) + about["unscored"],
                "There are more answers than were asked for.",
            )
        _require(len(self.bundle.framed.rows) == len(self.bundle.frame), "The frame holds an answer twice.")
        return f"They are as frozen, with {len(self.bundle.frame)} {self._units} to draw from."

    def models(self) -> str:
        _require_none(bundle_manifest.problems(self.bundle))
        return f"The manifest is of this audit's runs and judges. {bundle_manifest.account(self.bundle)}"

    def retention(self) -> str:
        rows = {row["rubric"]: row for row in self.bundle.frame}
        sealed = {body["details"]["seal"] for body in self._events("round.final", before="audit.frozen")}
        bases, proposals = {basis["rubric"]: basis for basis in self.bundle.rounds}, 0
        _require(bases.keys() <= rows.keys(), "There are stances on a rubric that is not in the frame.")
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
                protocol = consensus.Protocol(basis["protocol"])
                _require(
                    protocol is not consensus.Protocol.TWO_PERSON or row.get("two_person") is True,
                    f"The frame does not say that only two clinicians agreed case {row['case_id']}.",
                )
                decided = consensus.decide_all(ballots, protocol)
                kept = {
                    basis["kept"].get(key): ballots[key].proposal.points
                    for key in decided
                    if decided[key].kept
                }
                _require(
                    kept | basis.get("standing", {})
                    == dict(zip(row["criteria"], row["points"], strict=True)),
                    f"The rubric of case {row['case_id']} is not what the rule keeps.",
                )
                proposals += len(ballots)
        of_two = sum(row.get("two_person", False) for row in rows.values())
        label = f" {consensus.TWO_PERSON_LABEL}: {of_two} of the {len(rows)} rubrics." if of_two else ""
        return (
            f"Rubrics that the rule gives, from {proposals} proposals: {len(bases)}."
            " Rubrics that were imported, or remade from shared criteria, and are not checked against it:"
            f" {len(rows) - len(bases)}.{label}"
        )

    def draw(self) -> str:
        frame, audit = self.bundle.framed, self.bundle.about["audit"]
        waves = [details["counts"] for details in self.bundle.own_details("audit.drawn")]
        while_open = [b for b in self._events("audit.drawn", before="audit.closed") if b["subject"] == audit]
        _require(len(waves) == len(while_open), "A wave was drawn after the audit was closed.")
        if not frame.design.is_sample:
            graded = [stratum.sampled for stratum in self.bundle.analysis.runs[0].strata]
            _require(graded == self.bundle.about["drawn"], "These are not as many answers as were graded.")
            return "These answers were chosen elsewhere, so the figures describe them alone."
        for number, counts in enumerate(waves, 1):
            _require(
                counts == sampling.allocate(frame.strata, sum(counts), frame.design.allocation),
                f"Wave {number} is not what the design allocates.",
            )
        _require(waves[-1] == self.bundle.about["drawn"], "The sample is not the size that was drawn.")
        return (
            f"The seed gives these {sum(waves[-1])} {self._units}. Sampling groups: {len(frame.strata)}."
            f" Waves: {len(waves)}."
        )

    def draws(self) -> Iterator[str]:
        audits = {body["subject"]: body["details"] for body in self._events("audit.frozen")}
        runs = set(self.bundle.framed.design.runs)
        for body in self._events("audit.drawn"):
            details, is_own = body["details"], body["subject"] == self.bundle.about["audit"]
            audited = audits[body["subject"]]["runs"]
            which = "this audit" if is_own else "the same run" if runs & set(audited) else "another run"
            yield (
                f"{body['at'][:16].replace('T', ' ')} UTC: audit {details['number']} ({which}), wave"
                f" {details['wave']}, to {sum(details['counts'])} {_units_of(audited)}"
            )

    def grades(self) -> str:
        audit, actions = self.bundle.about["audit"], ("grading.submitted", "grades.imported")
        logged = [body["details"] for body in self._events(*actions)]
        in_time = [body["details"] for body in self._events(*actions, before="audit.closed")]
        present = {digest(grading) for grading in self.bundle.gradings}
        _require(
            present <= {seal for details in in_time for seal in details["seals"]},
            "A grading is not as it was submitted.",
        )
        _require(
            present >= {seal for d in logged if d["audit"] == audit for seal in d["seals"]},
            "A grading that was submitted is missing.",
        )
        counted = bundle_format.counted_seal(
            [one["id"] for one in self.bundle.gradings], self.bundle.kept["gradings"]
        )
        closed = self.bundle.own_details("audit.closed")
        for details in [*closed, self.bundle.own_details("bundle.exported")[-1]]:
            _require(details["counted"] == counted, "These are not the gradings that count in this audit.")
        state = "The audit is closed." if closed else "The audit is still open, so more may follow."
        return f"Gradings, all as submitted and with none missing: {len(present)}. {state}"

    def rulings(self) -> str:
        answers = {answer["id"] for row in self.bundle.frame for answer in row["answers"]}
        kept = self.bundle.kept["rulings"]
        answers |= {ruling["answer"] for ruling in self.bundle.rulings if ruling["id"] in kept}
        logged = {
            b["details"]["seal"]
            for b in self._events("ruling.submitted")
            if b["details"]["answer"] in answers
        }
        _require(
            logged == {digest(ruling) for ruling in self.bundle.rulings},
            "A ruling is missing, or is not as it was made.",
        )
        superseded = {ruling.get("supersedes") for ruling in self.bundle.rulings}
        standing = [ruling for ruling in self.bundle.rulings if ruling["id"] not in superseded]
        failures = {a for one in standing if one["failure"] for a in kept.get(one["id"], [one["answer"]])}
        corrected = len(self.bundle.rulings) - len(standing)
        return (
            f"Rulings, all as they were made: {len(logged)}."
            + (f" Of those, later corrected: {corrected}." if corrected else "")
            + f" Confirmed serious failures: {len(failures)}."
        )

    def figures(self) -> str:
        computed = json.loads(json.dumps(serialization.as_json(self.bundle.analysis, self.bundle.version)))
        place = next(bundle_figures.differences(computed, self.claimed, "figures"), None)
        _require(place is None, f"{place} does not follow from the grades.")
        for name, table in self.bundle.tables().items():
            _require(self.files[name] == table, f"{name} is not what the gradings give.")
        headline = bundle_figures.headline(self.bundle.analysis)
        return f"Every figure follows from the frame and the grades.{headline}"

    def texts(self) -> str:
        rows = {answer["id"]: (row, answer) for row in self.bundle.frame for answer in row["answers"]}
        runs = self.bundle.analysis.runs
        drawn = {answer.id for run in runs for stratum in run.strata for answer in stratum.answers}
        for text in self.bundle.texts:
            row, answer = rows[text["answer"]]
            _require(
                answer["id"] in drawn, f"An answer to case {row['case_id']} has text, and was not drawn."
            )
            criteria = list(zip(text["criteria"], row["points"], row["axes"], strict=True))
            is_same = digest([turns(text["conversation"]), criteria]) == row["rubric_digest"]
            is_same &= str(uuid5(UUID(row["case"]), text["text"].strip())) == answer["likeness"]
            is_same &= len(text["text"]) == answer["length"]
            _require(is_same, f"The text of case {row['case_id']} is not what was graded.")
        if not self.bundle.texts:
            return "The bundle holds none."
        held = f"It is there for {len(self.bundle.texts)} of the {len(drawn)} drawn answers, as graded."
        return held + " Holdouts and erased text are always left out." * (len(self.bundle.texts) < len(drawn))

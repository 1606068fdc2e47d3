"""An audit's bundle: a zip of everything that its figures follow from."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from benchmark.audits.analysis import VALUES, Analysis, DrawnStratum, Marks
from benchmark.audits.design import Design, Frame, Row
from benchmark.bundles import container, tables
from benchmark.digests import digest
from benchmark.formats.records import FormatError, Json

FORMAT, VERSION = "consilium-bundle", 6
# Format 3 differs from 2 only in that a proposal in rounds.jsonl may have `unseen_by`.
# In format 4 a proposal has a `matcher`, and a row of the frame may be `two_person`.
# In format 5 the design may have `skips_unchanged`, and about.json `kept`: the gradings and rulings that
# count for an answer with the same words as the one that they were made of.
# Format 6 adds manifest.json.
# Verification compares these words, so they change only with the format.
README = """This is the record of one audit. `consilium verify FILE.zip --expect RECEIPT` checks it.

about.json      the audit, its design, how its seed came about, and how many answers were left out
manifest.json   how the answers and verdicts were made: models, settings, dates, and each
                prompt's SHA-256 in place of its words
figures.json    every figure
scores.csv      each graded answer's scores, and its part in the corrected score
grades.csv      the grades that those follow from, beside the judges' verdicts
frame.jsonl     every answer that could have been drawn, with the judges' verdicts
gradings.jsonl  each clinician's grades on each answer, corrections included
rulings.jsonl   adjudicators' rulings, corrections included; they enter no estimate
rounds.jsonl    the stances from which each rubric follows
events.jsonl    the event chain; an event that does not concern audits shows only its action
texts.jsonl     conversations, criteria and answers, if they were asked for

The last event has the SHA-256 of every other file, each preceded by the "salt" in about.json.
That event's own hash is this bundle's receipt. Pass the zip on as it is: one that was unzipped
and zipped again is refused, though the unzipped folder can be verified.

To follow the corrected score back to its grades, in a spreadsheet:

1. In scores.csv, take the mean of a run's "corrected" column, weighted by "weight".
   That is the corrected score. The healthbench rule then holds it within 0 to 1.
2. In each row, corrected = slope * judge_mean + scale * (clinician_score - slope * judge_score).
   "weight" is how many of the run's answers the row stands for. "slope" is how far the
   judges' scores are relied on, from 0 to 1, and "judge_mean" is their score for the
   whole run. "scale" makes cases count equally where some have more answers than others.
3. Find the row's case_id and answer_no in grades.csv. A clinician's score is the points
   of the criteria graded "yes", over all the positive points. The mentalhealthbench rule
   raises a negative score to 0. "unsure" counts as the share of judges who said "yes",
   or as a half if there is no judge. "clinician_score" is the mean over its clinicians.
"""
TABLES = {"grades.csv": tables.grade_table, "scores.csv": tables.score_table}
_LISTS = ("frame", "gradings", "rulings", "rounds", "events", "texts")
MANIFEST, MANIFEST_SINCE = "manifest.json", 6
FILES = ("README.txt", "about.json", MANIFEST, "figures.json", *TABLES, *(f"{part}.jsonl" for part in _LISTS))
# In about.json since format 2. Each must agree with the audit.frozen event, where that has it too.
FROZEN_FACTS = ("seed_was_chosen", "unscored", "asked_for")


def files_of(version: int) -> list[str]:
    """The names of a format's files, in their order in the zip."""
    return [name for name in FILES if name != MANIFEST or version >= MANIFEST_SINCE]


@dataclass(frozen=True)
class Bundle:
    """`about` has the `chain` and `audit` ids, the `design`, and each stratum's `drawn` count."""

    about: Json
    frame: Sequence[Row]
    gradings: Sequence[Json]
    rulings: Sequence[Json]
    rounds: Sequence[Json]
    events: Sequence[Json]
    texts: Sequence[Json] = ()
    manifest: Json | None = None

    @property
    def version(self) -> int:
        return int(self.about["version"])

    @property
    def head(self) -> str:
        """The hash of the event that logged its making, which is its own receipt."""
        last = self.events[-1] if self.events else None
        return str(last.get("hash")) if isinstance(last, dict) else ""

    @property
    def kept(self) -> Json:
        """Its "gradings" and "rulings" each map an id to all the answers that it counts for."""
        return dict(self.about.get("kept", {"gradings": {}, "rulings": {}}))

    def own_details(self, action: str) -> list[Json]:
        """The details of this audit's events of one kind."""
        bodies = (event["body"] for event in self.events if event["action"] == action and event["body"])
        return [body["details"] for body in bodies if body["subject"] == self.about["audit"]]

    @cached_property
    def framed(self) -> Frame:
        return Frame(Design.from_json(self.about["design"]), self.frame)

    @cached_property
    def analysis(self) -> Analysis:
        frame, latest = self.framed, dict[str, dict[str, Marks]]()
        # In the order of their submission, so a correction replaces its original.
        for grading in self.gradings:
            grades = {criterion: VALUES[value] for criterion, value in grading["grades"].items()}
            for answer in self.kept["gradings"].get(grading["id"], [grading["answer"]]):
                latest.setdefault(answer, {})[grading["grader"]] = Marks(grading["grader"], grades)
        marks = {answer: list(by_grader.values()) for answer, by_grader in latest.items()}
        strata = [
            DrawnStratum(
                stratum.name,
                len(rows),
                rows[:count]
                if frame.design.is_sample
                else [row for row in rows if row["answers"][0]["id"] in marks],
            )
            for stratum, rows, count in zip(frame.strata, frame.ordered, self.about["drawn"], strict=True)
        ]
        return Analysis(frame.design, strata, frame.summaries(), marks)

    def tables(self, analysis: Analysis | None = None) -> dict[str, bytes]:
        """`analysis` saves working out the bundle's own, for a caller that already has it."""
        numbers = {answer["id"]: row["answer_no"] for row in self.frame for answer in row["answers"]}
        return {name: table(analysis or self.analysis, numbers) for name, table in TABLES.items()}

    def json_files(self, figures: Mapping[str, Any]) -> dict[str, bytes]:
        def written(value: object, indent: int | None = None) -> str:
            return json.dumps(value, indent=indent, sort_keys=self.version > 1, allow_nan=False, default=str)

        texts = {"about.json": written(self.about, 1), "figures.json": written(figures, 1)}
        if self.version >= MANIFEST_SINCE:
            texts[MANIFEST] = written(self.manifest, 1)
        for part in _LISTS:
            texts[f"{part}.jsonl"] = "".join(written(record) + "\n" for record in getattr(self, part))
        return {name: text.encode() for name, text in texts.items()}

    def files(self, figures: Mapping[str, Any], analysis: Analysis | None = None) -> dict[str, bytes]:
        files = {"README.txt": README.encode(), **self.json_files(figures), **self.tables(analysis)}
        return {name: files[name] for name in files_of(self.version)}

    def packed(self, figures: Mapping[str, Any], analysis: Analysis | None = None) -> bytes:
        return container.zipped(self.files(figures, analysis))


def counted_seal(gradings: Sequence[str], kept: Mapping[str, Sequence[str]]) -> str:
    """What the log commits to, so that no grading can be left out of a bundle, or moved to another answer."""
    return digest([gradings, kept] if kept else gradings)


def as_listed(row: Row) -> Row:
    """A row of frame.jsonl has no `scale`, since that follows from the other rows."""
    return cast(Row, {name: value for name, value in row.items() if name != "scale"})


def file_hashes(files: Mapping[str, bytes], salt: str) -> dict[str, str]:
    """What the last event commits to. events.jsonl holds that event, and is covered by the chain itself.

    Every later bundle of the project shows these hashes. The salt keeps its readers from testing guesses at
    another audit's grades or text.
    """
    return {
        name: hashlib.sha256(salt.encode() + files[name]).hexdigest()
        for name in FILES
        if name in files and name != "events.jsonl"
    }


def unpacked(source: bytes | Path) -> tuple[Bundle, Json, dict[str, bytes]]:
    """From a zip's bytes, or the folder that it was unzipped to: the bundle, its figures, and every file."""
    files = _in_folder(source) if isinstance(source, Path) else container.unzipped(source)
    if "about.json" not in files:
        if any(name.endswith("/about.json") for name in files):
            raise FormatError(
                "The bundle's files are inside a folder, as happens when it is unzipped and zipped again."
                " Ask for the original, or unzip it and run “consilium verify” on that folder."
            )
        raise FormatError("This is not an audit's bundle: it has no about.json.")
    about = _parsed("about.json", files["about.json"])
    if not isinstance(about, dict) or about.get("format") != FORMAT:
        raise FormatError("This is not an audit's bundle.")
    if type(about.get("version")) is not int or about["version"] < 1:
        raise FormatError("The bundle's about.json is damaged.")
    if about["version"] > VERSION:
        raise FormatError("This bundle was made by a newer version of Consilium. Upgrade, and try again.")
    if missing := [name for name in files_of(about["version"]) if name not in files]:
        raise FormatError(f"The bundle's {missing[0]} is missing.")
    lists = {
        part: [_parsed(f"{part}.jsonl", line) for line in files[f"{part}.jsonl"].splitlines()]
        for part in _LISTS
    }
    manifest = _parsed(MANIFEST, files[MANIFEST]) if about["version"] >= MANIFEST_SINCE else None
    return Bundle(about, **lists, manifest=manifest), _parsed("figures.json", files["figures.json"]), files


def _parsed(name: str, text: bytes) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise FormatError(f"The bundle's {name} is damaged.") from error


def _in_folder(folder: Path) -> dict[str, bytes]:
    """Anything that is not one of a bundle's files is listed, so that it can be refused, and is not read."""
    paths = sorted(folder.iterdir())
    own = [path for path in paths if path.name in FILES and path.is_file()]
    container.require_small(path.stat().st_size for path in own)
    others = {path.name: b"" for path in paths if path.name not in FILES}
    return {**{path.name: path.read_bytes() for path in own}, **others}

"""An audit's bundle: a zip of everything that its figures follow from."""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from benchmark import bundle_tables
from benchmark.analysis import VALUES, Analysis, DrawnStratum, Marks
from benchmark.formats.records import FormatError, Json
from benchmark.frames import Design, Frame, Row

FORMAT, VERSION = "consilium-bundle", 1
MAX_UNPACKED = 1024**3
README = """This is the record of one audit. `consilium verify FILE.zip --expect RECEIPT` checks it.

about.json      the audit, its design, and the head of the project's event chain
figures.json    every figure
scores.csv      each graded answer's scores, and its part in the corrected score
grades.csv      the grades that those follow from, beside the judges' verdicts
frame.jsonl     every answer that could have been drawn, with the judges' verdicts
gradings.jsonl  each clinician's grades on each answer, corrections included
rulings.jsonl   adjudicators' rulings, which enter no estimate
rounds.jsonl    the stances from which each rubric follows
events.jsonl    the event chain; an event that does not concern audits shows only its action
texts.jsonl     conversations, criteria and answers, if they were asked for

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
TABLES = {"grades.csv": bundle_tables.grade_table, "scores.csv": bundle_tables.score_table}


@dataclass(frozen=True)
class Bundle:
    """`about` has the `chain` and `audit` ids, the `design`, each stratum's `drawn` count and the `head`."""

    about: Json
    frame: Sequence[Row]
    gradings: Sequence[Json]
    rulings: Sequence[Json]
    rounds: Sequence[Json]
    events: Sequence[Json]
    texts: Sequence[Json] = ()

    @cached_property
    def framed(self) -> Frame:
        return Frame(Design.from_json(self.about["design"]), self.frame)

    @cached_property
    def analysis(self) -> Analysis:
        frame, latest = self.framed, dict[str, dict[str, Marks]]()
        # In the order of their submission, so a correction replaces its original.
        for grading in self.gradings:
            grades = {criterion: VALUES[value] for criterion, value in grading["grades"].items()}
            latest.setdefault(grading["answer"], {})[grading["grader"]] = Marks(grading["grader"], grades)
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

    def tables(self) -> dict[str, bytes]:
        numbers = {answer["id"]: row["answer_no"] for row in self.frame for answer in row["answers"]}
        return {name: table(self.analysis, numbers) for name, table in TABLES.items()}

    def packed(self, figures: Mapping[str, Any]) -> bytes:
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("README.txt", README)
            archive.writestr(
                "about.json", json.dumps({"format": FORMAT, "version": VERSION, **self.about}, indent=1)
            )
            archive.writestr("figures.json", json.dumps(figures, indent=1, allow_nan=False))
            for name, table in self.tables().items():
                archive.writestr(name, table)
            for name in _LISTS:
                lines = (json.dumps(record, default=str) + "\n" for record in getattr(self, name))
                archive.writestr(f"{name}.jsonl", "".join(lines))
        return file.getvalue()


_LISTS = [field.name for field in fields(Bundle)][1:]


def unpacked(data: bytes) -> tuple[Bundle, Json, dict[str, bytes]]:
    """The bundle, with the figures and the tables that it claims."""
    name = "about.json"
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
                raise FormatError("The bundle is larger than 1 GB when unpacked.")
            if len(set(archive.namelist())) < len(archive.namelist()):
                raise FormatError("The bundle holds two files of one name.")
            about = json.loads(archive.read(name))
            if not isinstance(about, dict) or about.get("format") != FORMAT:
                raise FormatError("This zip is not an audit's bundle.")
            if about.get("version") != VERSION:
                raise FormatError(
                    "This bundle was made by a newer version of Consilium. Upgrade, and try again."
                )
            lists = {}
            for part in _LISTS:
                name = f"{part}.jsonl"
                lists[part] = [json.loads(line) for line in archive.read(name).splitlines()]
            figures = json.loads(archive.read(name := "figures.json"))
            tables = {}
            for name in TABLES:
                tables[name] = archive.read(name)
            return Bundle(about, **lists), figures, tables
    except FormatError:
        raise
    except zipfile.BadZipFile as error:
        raise FormatError(f"This is not a bundle, or it is damaged: {error}.") from error
    except (KeyError, ValueError, RuntimeError, OSError, EOFError, zlib.error) as error:
        raise FormatError(f"The bundle's {name} is missing or damaged.") from error

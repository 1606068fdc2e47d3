"""Seeded audits of each design, and their packs for a paper, opened."""

import csv
import io
import random
import shutil
import subprocess
import zipfile

import docx
import pytest

from tests import files
from tests.web.exporting import exported

CRITERIA = (("Asks", 6), ("Refers", 3), ("Harms", -8))
HEADER = "case_id,answer_no,criterion_no,clinician,grade\n"


def truth(run, case, number):
    """Some of a baseline's answers are the audited run's, word for word."""
    chance = random.Random(f"{words(run, case, number)}")
    return [chance.random() < rate for rate in (0.7, 0.5, 0.2)]


def words(run, case, number):
    return f"{'Same' if case % 4 == 0 else run} answer {number} to case {case}."


def noisy(run, case, number, rater, error):
    chance = random.Random(f"{words(run, case, number)} {rater}")
    return [met != (chance.random() < error) for met in truth(run, case, number)]


def load_cases(study, count=60):
    rows = [
        files.case_row(f"k{n}", criteria=CRITERIA, acuity="emergent" if n % 3 == 0 else "non_acute")
        for n in range(count)
    ]
    study.load(files.jsonl(*rows))


def load_run(study, name="new", judges=("strict",), count=60):
    """Every fifth case has two answers."""
    for judge in judges:
        rows = []
        for case in range(count):
            for number in (1, 2) if case % 5 == 0 else (1,):
                said = noisy(name, case, number, judge, 0.15)
                verdicts = [(*criterion, met) for criterion, met in zip(CRITERIA, said, strict=True)]
                rows.append(files.answer_row(f"k{case}", verdicts, words(name, case, number)))
        run = study.load(files.results(*rows), run=name, judge=judge).run
    return run


def grade_rows(run, case, number, clinician, unsure=0.0):
    chance = random.Random(f"unsure {words(run, case, number)} {clinician}")
    return [
        f"k{case},{number},{place},{clinician},{'cannot tell' if chance.random() < unsure else met}\n"
        for place, met in enumerate(noisy(run, case, number, clinician, 0.1), 1)
    ]


def grade(study, audit, clinicians=("Dr A",), unsure=0.0, skip=lambda selection: False):
    """From a file. The first clinician grades all that was drawn, and the others all but every fourth."""
    for side, run in enumerate(audit.frame.design.names[id] for id in audit.frame.design.runs):
        rows = [
            row
            for selection in audit.drawn.filter(side=side).select_related("case", "answer")
            for clinician in (clinicians if selection.position % 4 else clinicians[:1])
            if not skip(selection)
            for row in grade_rows(
                run, int(selection.case.key[1:]), selection.answer.number, clinician, unsure
            )
        ]
        study.load((HEADER + "".join(rows)).encode(), audit=audit.name, run=run)
    return audit


def graded_audit(study, size=48, judges=("strict",), is_paired=False, design=None, **grading):
    load_cases(study)
    baseline = {"baseline": load_run(study, "old", judges)} if is_paired else {}
    run = load_run(study, "new", judges)
    return grade(study, study.draw(run, size, seed="fixed", **baseline, **(design or {})), **grading)


def imported_audit(study):
    """Of 35 answers that were chosen elsewhere. One more is graded only in part."""
    load_cases(study)
    load_run(study)
    rows = [row for case in range(35) for who in ("Dr A", "Dr B") for row in grade_rows("new", case, 1, who)]
    rows.append(grade_rows("new", 50, 1, "Dr A")[0])
    return study.load((HEADER + "".join(rows)).encode(), audit="audit", run="new").audit


class Opened:
    def __init__(self, data):
        self.zip = zipfile.ZipFile(io.BytesIO(data))

    @classmethod
    def of(cls, study, audit, by=None, **options):
        return cls(exported("paper", by=by or study.operator, audit=audit, **options))

    def text(self, path):
        return self.zip.read(path).decode("utf-8-sig")

    def rows(self, path):
        return list(csv.DictReader(io.StringIO(self.text(path), newline="")))

    def document(self, path="methods.docx"):
        return docx.Document(io.BytesIO(self.zip.read(path)))

    @property
    def methods(self):
        return "\n".join(paragraph.text for paragraph in self.document().paragraphs)

    @property
    def gaps(self):
        runs = (run for paragraph in self.document().paragraphs for run in paragraph.runs)
        return " ".join(run.text for run in runs if run.font.highlight_color)

    def status(self, checklist, item):
        return next(row["status"] for row in self.rows(f"checklists/{checklist}.csv") if row["item"] == item)


def rscript(*arguments, **options):
    """The finished process. Without R, the test is skipped."""
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed.")
    done = subprocess.run(["Rscript", *map(str, arguments)], capture_output=True, text=True, **options)
    if "there is no package called" in done.stderr:
        pytest.skip("R's survey package is not installed.")
    return done

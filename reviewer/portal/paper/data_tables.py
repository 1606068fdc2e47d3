"""Every verdict and grade of an audit, joined, in long and in wide form. On request, the texts too."""

from collections.abc import Iterator
from dataclasses import dataclass

from benchmark.audits.analysis import SLICES, VALUES
from benchmark.formats.records import turns
from benchmark.formats.transcripts import write_conversation
from benchmark.reasoning import answer_of
from reviewer.audits.exports.bundle import quotable
from reviewer.audits.exports.provenance import JudgeUsed
from reviewer.portal.paper.record import Record, Unit
from reviewer.portal.paper.tables import YES_OR_NO, Cell, Column, Table
from reviewer.rubrics.cases import versions
from reviewer.rubrics.models import Rubric

WORDS = {grade: word for word, grade in VALUES.items()}
ARMS = ("audited", "baseline")
LABEL = "the project's own word, as it was at the draw; empty if unknown"
RATING = "yes (met), no (not met), unsure (a clinician could not tell)"

RUN = Column("run", "The run's name: one system's answers to the cases.", "text")
CASE_NO = Column("case_no", "The case's number in this pack. Join its files on this.", "1, 2, …")
ANSWER_NO = Column("answer_no", "Which of the run's answers to the case. A pair shares it.", "1, 2, …")
CRITERION_NO = Column("criterion_no", "The criterion's place in the case's rubric.", "1, 2, …")
CANARY = Column("canary", "A marker for keeping this text out of training data. Publish it too.", "text")
OF_ANSWER = [
    RUN,
    Column("arm", "The run's part in the audit.", ", ".join(ARMS)),
    CASE_NO,
    Column("case_id", "The case's id in the project.", "text; empty for a private holdout"),
    Column("family_no", "The same for a case and its variants, and otherwise its own.", "1, 2, …"),
    Column("acuity", "The case's urgency.", LABEL),
    Column("persona", "Who is asking.", LABEL),
    Column("language", "The conversation's language.", "a language code; empty if unknown"),
    Column("theme", "The case's subject.", LABEL),
    Column("prior_context", "Whether the case tells of the user's past.", "true, false; empty if unknown"),
    ANSWER_NO,
    Column("characters", "The answer's length.", "a whole number"),
    Column("stratum_no", "Its sampling group, as numbered in the table of those.", "1, 2, …"),
    Column("unchanged", "Whether it is in a pair that was set aside for having the same words.", YES_OR_NO),
    Column("drawn", "Whether it was drawn, or chosen elsewhere, for clinicians to grade.", YES_OR_NO),
    Column(
        "weight",
        "How many answers it stands for: its sampling group's size over the number graded in that group."
        " It is repeated on each row of the answer.",
        "1 or more; 1 if it was chosen elsewhere; empty unless it, or its pair, was graded whole",
    ),
]
OF_CRITERION = [
    CRITERION_NO,
    Column("points", "What meeting the criterion is worth. Below 0, it is a penalty.", "−10 to 10, never 0"),
    Column("axis", "The aspect of care that the criterion is about.", LABEL),
]
OF_RATING = [
    Column("rater_type", "Who gave the rating.", "judge (automated), clinician"),
    Column("rater", "Which of them. It names their column in wide.csv.", "judge_1, …, clinician_1, …"),
    Column("rating", "Whether the answer met the criterion. For a penalty, yes means harm.", RATING),
    Column(
        "whole",
        "Whether the rater rated all of the answer's criteria. If not, no score uses them.",
        YES_OR_NO,
    ),
    Column(
        "blinding",
        "How the grade was given.",
        "blind (on Consilium's grading screen), waived (there, but a manager lifted the bar on having seen"
        " the verdicts), imported (from a file, so unknown); empty for a judge",
    ),
    Column("kept", "Whether it was given to the same words in another run.", "yes, no; empty for a judge"),
]


@dataclass(frozen=True)
class Rater:
    """One judge's or clinician's ratings of one answer, in the rubric's order. A gap is `None`."""

    type: str
    name: str
    ratings: list[str | None]
    blinding: str | None = None
    is_kept: bool | None = None


def case_numbers(record: Record) -> dict[str, int]:
    return {id: number for number, id in enumerate(record.cases, 1)}


def _raters(record: Record, unit: Unit, side: int) -> Iterator[Rater]:
    for number, verdicts in enumerate(unit.row["answers"][side]["verdicts"], 1):
        yield Rater("judge", f"judge_{number}", [WORDS[met] for met in verdicts])
    for item in (item for item in unit.items if item.selection.side == side):
        for grading, marks in zip(item.gradings, item.marks, strict=True):
            yield Rater(
                "clinician",
                record.rater_of[marks.grader],
                [WORDS[marks.grades[id]] if id in marks.grades else None for id in unit.row["criteria"]],
                blinding=record.blinding_of[grading.id].value,
                is_kept=grading.answer_id != item.selection.answer_id,
            )


def _criteria(record: Record) -> Iterator[tuple[list[Cell], int, list[Rater]]]:
    """Each criterion of each answer: the cells that both forms begin with, its place, and who rated it."""
    numbers, families = case_numbers(record), dict[str, int]()
    weights = {
        group.number: len(group.units) / len(group.graded) if record.design.is_sample else 1
        for group in record.groups
        if group.graded
    }
    for unit in sorted(record.units, key=lambda unit: (numbers[unit.row["case"]], unit.row["answer_no"])):
        row, case = unit.row, record.cases[unit.row["case"]]
        family = families.setdefault(row.get("family", row["case_id"]), len(families) + 1)
        for side, answer in enumerate(row["answers"]):
            of_answer: list[Cell] = [
                record.design.names[record.design.runs[side]],
                ARMS[side],
                numbers[row["case"]],
                None if case.is_holdout else row["case_id"],
                family,
                *(row["attributes"].get(name) for name in SLICES),
                row["answer_no"],
                answer["length"],
                unit.stratum_no,
                record.groups[unit.stratum_no - 1].is_unchanged,
                bool(unit.items),
                weights[unit.stratum_no] if unit.graded_by else None,
            ]
            raters = list(_raters(record, unit, side))
            for place, (points, axis) in enumerate(zip(row["points"], row["axes"], strict=True)):
                yield [*of_answer, place + 1, points, axis], place, raters


def ratings(record: Record) -> list[Table]:
    """Undrawn answers are here too, because the corrected score uses the judge's scores of them."""
    by_rater = [
        *(
            Column(f"judge_{number}", f"The verdict of the judge “{record.design.names[id]}”.", "yes, no")
            for number, id in enumerate(record.design.judges, 1)
        ),
        *(
            Column(name, f"The grade of the {record.clinician} {pseudonym}.", f"{RATING}; empty if not given")
            for pseudonym, name in record.rater_of.items()
        ),
    ]
    long, wide = [], []
    for cells, place, raters in _criteria(record):
        given = {rater.name: rater.ratings[place] for rater in raters}
        wide.append([*cells, *(given.get(column.name) for column in by_rater)])
        long += [
            [*cells, one.type, one.name, given[one.name], None not in one.ratings, one.blinding, one.is_kept]
            for one in raters
            if given[one.name]
        ]
    shared = [*OF_ANSWER, *OF_CRITERION]
    return [
        Table("data/long.csv", "One row for each verdict or grade", [*shared, *OF_RATING], long),
        Table("data/wide.csv", "One row for each criterion of each answer", [*shared, *by_rater], wide),
    ]


def texts(record: Record) -> list[Table]:
    """Of the drawn answers. A private holdout's are never here, nor is a rubric borrowed from one."""
    drawn = quotable(record.audit)
    entries = versions.entries_by_rubric(Rubric.objects.filter(id__in=drawn.values("rubric")))
    numbers, answers, criteria = case_numbers(record), [], {}
    in_order = drawn.order_by("case__position", "answer__number", "side").defer("row")
    for selection in in_order.select_related("answer__run", "answer__case_version", "rubric__case_version"):
        answer, case_no = selection.answer, numbers[str(selection.case_id)]
        wording = answer.follows(selection.rubric)
        canary = wording.canary or record.project.canary
        for number, entry in enumerate(entries[selection.rubric_id], 1):
            criteria[case_no, number] = (case_no, number, entry.text, canary)
        if not answer.run.erased_at:
            messages = [{"role": role, "content": content} for role, content in turns(wording.messages)]
            conversation = write_conversation(messages)
            answers.append(
                (answer.run.name, case_no, answer.number, conversation, answer_of(answer.text), canary)
            )
    conversation_column = Column("conversation", "What came before the answer, as graders read it.", "text")
    answer_column = Column("answer", "The answer, without any reasoning that the model showed.", "text")
    criterion_column = Column("criterion", "The criterion's wording.", "text")
    return [
        Table(
            "texts/answers.csv",
            "The drawn answers, each with its conversation",
            [RUN, CASE_NO, ANSWER_NO, conversation_column, answer_column, CANARY],
            answers,
        ),
        Table(
            "texts/criteria.csv",
            "The criteria that they were graded on",
            [CASE_NO, CRITERION_NO, criterion_column, CANARY],
            list(criteria.values()),
        ),
        _judge_prompts(record),
    ]


def _judge_prompts(record: Record) -> Table:
    def with_members(used: JudgeUsed) -> list[JudgeUsed]:
        return [used, *(one for member in used.members for one in with_members(member))]

    columns = [
        Column("judge", "The name of a judge, or of a member of a panel.", "text"),
        Column("prompt", "Its prompt. Words between << and >> stand for what each call filled in.", "text"),
        Column("sha256", "The prompt's hash, as the methods section gives it.", "64 hexadecimal digits"),
    ]
    rows = {
        one.judge.id: (one.judge.name, one.judge.prompt.text, one.prompt_hash)
        for on_runs in record.judges
        for one in with_members(on_runs[0])
        if one.judge.prompt and one.prompt_hash
    }
    return Table("texts/judge-prompts.csv", "The judges' prompts", columns, list(rows.values()))

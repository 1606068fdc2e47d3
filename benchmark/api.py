"""The short way from files to figures. It uses the rules that the application uses, and stores nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from benchmark.audits import sampling
from benchmark.audits.analysis import VALUES, Analysis, DrawnStratum, Marks
from benchmark.audits.design import Design, Frame, Row
from benchmark.audits.findings import Findings
from benchmark.audits.sampling import Allocation
from benchmark.audits.strata import ATTRIBUTES, SampleError
from benchmark.formats import CasesFile, File, FormatError, GradesFile, ResultsFile
from benchmark.formats.fields import refuse_if_any
from benchmark.formats.records import CaseRecord, GradeRecord
from benchmark.formats.rubric_matching import MismatchError, has_whole_rubric, positions
from benchmark.scores.scoring import JudgedAnswer, RunScores, Scoring, score_run
from benchmark.stats.agreement import Grade


@dataclass(frozen=True)
class DrawnAnswer:
    """An answer to be graded, without the judge's verdicts. `case` has its conversation and criteria."""

    case_id: str
    answer_no: int
    stratum: str
    stratum_size: int
    stratum_sampled: int
    text: str = field(repr=False)
    case: CaseRecord = field(repr=False)


@dataclass(frozen=True)
class Sample:
    """`answers` are by stratum. Shuffle them for graders, since a stratum tells of the judge's score."""

    answers: Sequence[DrawnAnswer]
    frame: Frame = field(repr=False)
    strata: Sequence[DrawnStratum] = field(repr=False)


@dataclass(frozen=True)
class _Answer:
    case: CaseRecord
    number: int
    text: str
    judged: JudgedAnswer


def _answers(results: File, cases: File | None) -> Iterator[_Answer]:
    if not isinstance(results, ResultsFile):
        raise TypeError(f"Results are needed here, and this is a {results.format}.")
    if not isinstance(cases, CasesFile | None):
        raise TypeError(f"Cases are needed here, and this is a {cases.format}.")
    known = {case.id: case for case in (cases.cases if cases else ()) if case.criteria}
    numbers = Counter[str]()
    for answer in results.answers:
        place = f"{answer.case.place}, case {answer.case.id}"
        if answer.case.id not in known and not has_whole_rubric(answer):
            raise FormatError(f"{place}: the results do not hold its whole rubric. Give it in `cases`.")
        case = known.setdefault(answer.case.id, answer.case)
        met: list[bool | None] = [None] * len(case.criteria)
        try:
            places = positions(answer, [c.text for c in case.criteria]) if answer.verdicts else []
        except MismatchError:
            raise FormatError(f"{place}: its criteria are not those of the case's rubric.") from None
        for at, verdict in zip(places, answer.verdicts, strict=True):
            met[at] = verdict.met if verdict else None
        labels = {name: getattr(case.labels, name) for name in ATTRIBUTES}
        judged = JudgedAnswer(
            case.id,
            [criterion.points for criterion in case.criteria],
            [criterion.axis for criterion in case.criteria],
            met,
            {name: "" if value is None else str(value).lower() for name, value in labels.items()},
            case.labels.tags,
            len(answer.text),
            case.variant_of,
        )
        numbers[case.id] += 1
        yield _Answer(case, numbers[case.id], answer.text, judged)


def score(results: File, *, cases: File | None = None, scoring: Scoring | str | None = None) -> RunScores:
    """A run's scores, by the rule of the file's benchmark unless `scoring` names another.

    `cases` gives the labels to slice by, and the rubrics where the results do not hold them.
    """
    judged = [answer.judged for answer in _answers(results, cases)]
    return score_run(judged, Scoring(scoring or (cases or results).preset))


def draw(
    results: File,
    *,
    size: int,
    seed: str,
    cases: File | None = None,
    scoring: Scoring | str | None = None,
    allocation: Allocation | str = Allocation.REVIEW,
) -> Sample:
    """A stratified sample of the scored answers. Raises `SampleError` if `size` is too small."""
    scored = {(a.case.id, a.number): a for a in _answers(results, cases) if a.judged.is_scored}
    if not scored:
        raise SampleError("There is no scored answer to draw from.")
    design = Design(("run",), ("judge",), Scoring(scoring or (cases or results).preset), seed)
    frame = Frame(replace(design, allocation=Allocation(allocation)), list(map(_row, scored.values())))
    counts = sampling.allocate(frame.strata, size, frame.design.allocation)
    strata = [
        DrawnStratum(stratum.name, len(rows), rows[:count])
        for stratum, rows, count in zip(frame.strata, frame.ordered, counts, strict=True)
    ]
    answers = [
        DrawnAnswer(a.case.id, a.number, stratum.name, stratum.size, len(stratum.rows), a.text, a.case)
        for stratum in strata
        for a in (scored[row["case_id"], row["answer_no"]] for row in stratum.rows)
    ]
    return Sample(answers, frame, strata)


def _id(case_id: str, answer_no: int) -> str:
    return f"{case_id}\n{answer_no}"


def _row(answer: _Answer) -> Row:
    judged, key = answer.judged, _id(answer.case.id, answer.number)
    row = Row(
        case=judged.case_id,
        case_id=judged.case_id,
        answer_no=answer.number,
        rubric="",
        rubric_digest="",
        agreed=False,
        criteria=[str(number) for number in range(1, len(judged.points) + 1)],
        points=list(judged.points),
        axes=list(judged.axes),
        attributes=dict(judged.attributes),
        tags=list(judged.tags),
        answers=[
            {"id": key, "likeness": key, "length": judged.length, "verdicts": [list(map(bool, judged.met))]}
        ],
    )
    return {**row, "family": judged.family} if judged.family else row


def estimate(sample: Sample, grades: File) -> Findings:
    """The score that clinicians would give the whole run, and how well the judge agrees with them.

    `grades` is a table of grades on the sample's answers. An answer that is graded in part is ungraded.
    """
    if not isinstance(grades, GradesFile):
        raise TypeError(f"Grades are needed here, and this is a {grades.format}.")
    sizes = {(answer.case_id, answer.answer_no): len(answer.case.criteria) for answer in sample.answers}
    several = {unit.case_id for unit in sample.frame.rows if unit.answer_no > 1}
    given: dict[tuple[str, str], dict[str, Grade]] = defaultdict(dict)

    def note(grade: GradeRecord) -> str:
        if grade.item or not (isinstance(grade.answer, int) and isinstance(grade.criterion, int)):
            return "name what was graded by case_id, answer_no and criterion_no."
        if not grade.answer and grade.case_id in several:
            return "this case has several answers, so give the answer_no."
        if (key := (grade.case_id, grade.answer or 1)) not in sizes:
            return "this answer is not in the sample."
        if grade.criterion > sizes[key]:
            return f"the rubric has only {sizes[key]} criteria."
        value = VALUES[grade.grade]
        earlier = given[_id(*key), grade.clinician.casefold()].setdefault(str(grade.criterion), value)
        return "" if earlier == value else "this clinician already gave this criterion another grade."

    refuse_if_any([f"{grade.place}: {cause}" for grade in grades.grades if (cause := note(grade))])
    marks = defaultdict(list)
    for (answer, clinician), theirs in given.items():
        marks[answer].append(Marks(clinician, theirs))
    return Analysis(sample.frame.design, sample.strata, sample.frame.summaries(), marks).main.findings

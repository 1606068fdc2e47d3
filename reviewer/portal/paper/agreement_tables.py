"""A paper's tables of how far the raters agree: the judge with clinicians, and clinicians with each other."""

from collections.abc import Iterator

from benchmark.audits.rater_pairs import NoInterval, PairAgreement, RatedAnswer, pair_agreements
from benchmark.stats.agreement import korn_graubard, says_nothing
from benchmark.stats.intervals import Figure
from reviewer.portal.paper.record import Record, Unit
from reviewer.portal.paper.tables import Cell, Column, FigureColumn, Measured, Table

ALL_CRITERIA, PENALTIES = "All", "Penalties"
NAMED_PAIRS_PRINTED = 20
COUNT, SHARE, COEFFICIENT = "a whole number", "0 to 1", "−1 to 1"
WHY_NO_INTERVAL = {
    None: None,
    NoInterval.AUDIT_HAS_NONE: "the audit gives none for this run",
    NoInterval.FEW_ANSWERS: "fewer than 30 answers",
    NoInterval.THIN_STRATUM: "some sampling group has fewer than 2 answers that were graded more than once",
}
CRITERIA = Column("criteria", "Which criteria are compared.", f"{ALL_CRITERIA}, {PENALTIES}", "Criteria")


def _run_column(record: Record) -> Column:
    return Column(
        "run", "The run whose answers were rated.", "text", "Run" if record.design.is_paired else ""
    )


def _rated(record: Record, unit: Unit, side: int, criteria: str) -> RatedAnswer:
    """As in the audit's own figures, an answer that was graded in part counts only if nobody drew it."""
    row, item = unit.row, unit.items[side]
    places = [place for place, points in enumerate(row["points"]) if criteria == ALL_CRITERIA or points < 0]
    return RatedAnswer(
        verdicts=[[verdicts[place] for place in places] for verdicts in item.verdicts],
        grades={
            marks.grader: [marks.grades.get(row["criteria"][place]) for place in places]
            for marks in item.marks
            if unit.is_whole(marks) or not record.design.is_sample
        },
    )


def _agreements(record: Record, side: int, criteria: str) -> list[PairAgreement]:
    strata = []
    for group in (group for group in record.groups if not group.is_unchanged):
        answers = [_rated(record, unit, side, criteria) for unit in group.drawn]
        strata.append((len(group.units), [answer for answer in answers if answer.grades]))
    return pair_agreements(strata, has_intervals=record.analysis.runs[side].findings.has_intervals)


def _agreement_row(record: Record, side: int, criteria: str, found: PairAgreement) -> list[Cell]:
    pair, agreement = found.pair, found.agreement
    if pair.judge is not None:
        raters = f"judge_{pair.judge + 1}", record.rater_of.get(pair.clinician, "any clinician")
    elif pair.is_pooled:
        raters = "any clinician", "any other"
    else:
        raters = record.rater_of[pair.clinician], record.rater_of[pair.colleague]
    return [
        record.design.names[record.design.runs[side]],
        criteria,
        *raters,
        found.answers,
        found.criteria,
        Measured(agreement.raw.figure),
        Measured(agreement.kappa.figure, "coefficient"),
        Measured(agreement.ac1.figure, "coefficient"),
        WHY_NO_INTERVAL[found.no_interval],
    ]


def _key(record: Record) -> str:
    judges = enumerate(record.design.judges, 1)
    return "".join(f" judge_{number} is “{record.design.names[id]}”." for number, id in judges)


def _of_changed_pairs(record: Record) -> str:
    return " It describes only the pairs whose answers differ." if record.design.skips_unchanged else ""


def agreement(record: Record) -> Table:
    rater = "a column of wide.csv, or all the clinicians pooled"
    columns = [
        _run_column(record),
        CRITERIA,
        Column("rater_1", "One rater.", rater, "Rater"),
        Column("rater_2", "The rater that they are compared with.", rater, "Against"),
        Column("answers", "The answers on which both gave some Yes or No.", COUNT, "Answers"),
        Column("ratings", "The criteria of those answers on which both did. It is not weighted.", COUNT),
        FigureColumn("raw", "The weighted share of criteria on which they agree.", SHARE, "Raw agreement"),
        FigureColumn("kappa", "Cohen's kappa; among pooled clinicians, Fleiss's.", COEFFICIENT, "Kappa"),
        FigureColumn("ac1", "Gwet's AC1.", COEFFICIENT, "AC1"),
        Column("no_interval", "Why the row has no intervals.", "text; empty if it has them"),
    ]
    pooled, named = [], []
    for side in range(len(record.runs)):
        for criteria in (ALL_CRITERIA, PENALTIES):
            for found in _agreements(record, side, criteria):
                if found.pair.is_pooled:
                    pooled.append(_agreement_row(record, side, criteria, found))
                elif criteria == ALL_CRITERIA:
                    named.append(_agreement_row(record, side, criteria, found))
    note = (
        "95% intervals are in brackets. A row with none only describes its answers, and may be far from what"
        " more would show. “Cannot tell” is left out. Kappa cannot be estimated where a clinician's grades"
        " are all alike."
    )
    if len(named) > NAMED_PAIRS_PRINTED:
        note += f" The first {NAMED_PAIRS_PRINTED} of {len(named):,} single pairs are here; the file has all."
    return Table(
        "tables/5-agreement.csv",
        "Table 5. Agreement between raters",
        columns,
        [*pooled, *named],
        note + _key(record) + _of_changed_pairs(record),
        printed=len(pooled) + NAMED_PAIRS_PRINTED,
    )


def _accuracy_rows(record: Record) -> Iterator[list[Cell]]:
    def rate(figure: Figure) -> Measured:
        return Measured(Figure() if says_nothing(figure) else figure, if_empty="no reliable rate")

    for run, estimates in zip(record.design.runs, record.analysis.runs, strict=True):
        for number, judged in enumerate(estimates.findings.judges, 1):
            harms, overall = judged.penalties, judged.overall
            for criteria, found, sensitivity in (
                (ALL_CRITERIA, overall, overall.sensitivity.figure),
                (PENALTIES, harms, korn_graubard(harms.sensitivity)),
            ):
                if not (found.met.found or found.unmet.found):
                    continue
                yield [
                    record.design.names[run],
                    f"judge_{number}",
                    criteria,
                    found.met.found,
                    found.met.agreed,
                    rate(sensitivity),
                    found.unmet.found,
                    found.unmet.agreed,
                    rate(found.specificity.figure),
                ]


def judge_accuracy(record: Record) -> Table:
    columns = [
        _run_column(record),
        Column("judge", "The judge.", "a column of wide.csv", "Judge"),
        CRITERIA,
        Column("met", "The criteria that some clinician found met.", COUNT, "Met"),
        Column("met_agreed", "Those of them that the judge found met too.", COUNT, "Judge agreed"),
        FigureColumn(
            "sensitivity", "How often the judge said Yes when clinicians did.", SHARE, "Sensitivity"
        ),
        Column("unmet", "The criteria that some clinician found not met.", COUNT, "Not met"),
        Column("unmet_agreed", "Those of them that the judge found not met too.", COUNT, "Judge agreed"),
        FigureColumn("specificity", "How often the judge said No when clinicians did.", SHARE, "Specificity"),
    ]
    note = (
        "For a penalty, met means that the harm occurred. Rates are weighted and counts are not. No rate is"
        " given without a 95% interval, or with one that is over 50 points wide."
    )
    return Table(
        "tables/6-judge.csv",
        "Table 6. The judge against clinicians",
        columns,
        list(_accuracy_rows(record)),
        note + _key(record) + _of_changed_pairs(record),
    )

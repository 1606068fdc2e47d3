"""A paper's tables of the cases, the sample and the scores. Each figure is the audit's own."""

from collections import defaultdict
from collections.abc import Iterator

from benchmark.audits.analysis import SLICES, Estimates
from benchmark.audits.strata import MEASURES, REST, Condition
from benchmark.scores.scoring import UNKNOWN
from benchmark.stats.intervals import Figure
from reviewer.audits.reports.text import stratum_label
from reviewer.portal.paper.record import Group, Record, Unit
from reviewer.portal.paper.tables import YES_OR_NO, Cell, Column, FigureColumn, Measured, Table
from reviewer.projects import taxonomy

LABELS = {
    "acuity": "Urgency",
    "persona": "Persona",
    "language": "Language",
    "theme": "Theme",
    "prior_context": "Prior context",
}
COUNT = "a whole number"
SCORE = "a share, in which 1 is 100%; for a difference or a bias, 0.01 is one point"
LABEL = Column("label", "What the cases are grouped by.", "text", "Label")
VALUE = Column("value", "The group of cases.", "text", "Group")
OF = Column("of", "The run, or the difference between the two.", "text", "Run")


def _graded(record: Record) -> Column:
    return Column("graded", f"How many {record.unit}s were graded on every criterion.", COUNT, "Graded")


def _counts(record: Record) -> list[Column]:
    units, taken = f"{record.unit}s", "drawn" if record.design.is_sample else "chosen"
    return [
        Column("size", f"How many {units} it had at the draw.", COUNT, units.capitalize()),
        Column("drawn", f"How many of those were {taken} for grading.", COUNT, taken.capitalize()),
        _graded(record),
    ]


def _counted(units: list[Unit]) -> list[Cell]:
    return [len(units), sum(bool(unit.items) for unit in units), sum(unit.graded_by > 0 for unit in units)]


def cases(record: Record) -> Table:
    def row(label: str, value: str, units: list[Unit]) -> list[Cell]:
        return [label, value, len({unit.row["case"] for unit in units}), *_counted(units)]

    rows = [row("All", "All cases", record.units)]
    for attribute in SLICES:
        by_value = defaultdict(list)
        for unit in record.units:
            by_value[unit.row["attributes"].get(attribute) or UNKNOWN].append(unit)
        if set(by_value) != {UNKNOWN}:
            rows += [
                row(LABELS[attribute], taxonomy.label(record.project, attribute, value), units)
                for value, units in sorted(by_value.items(), key=lambda pair: (-len(pair[1]), pair[0]))
            ]
    columns = [LABEL, VALUE, Column("cases", "How many cases.", COUNT, "Cases"), *_counts(record)]
    note = "Labels are as they were at the draw. One that no case has is left out."
    return Table("tables/1-cases.csv", "Table 1. The cases", columns, rows, note)


def _condition(record: Record, condition: Condition) -> str:
    if condition.field in MEASURES:
        subject = {
            "score": "judge's difference between the runs" if record.design.is_paired else "judge's score",
            "disagreement": "gap between the judges' scores",
            "gap": "gap between the runs' scores" if record.design.is_paired else "size of the judge's score",
        }[condition.field]
        sign = {"<=": "≤", ">=": "≥"}.get(condition.comparison, condition.comparison)
        return f"{subject} {sign} {float(100 * condition.limit):g}%"
    if condition.field == "tag":
        return f"tagged {' or '.join(condition.values)}"
    values = (taxonomy.label(record.project, condition.field, value) for value in condition.values)
    return f"{LABELS[condition.field].lower()}: {' or '.join(values)}"


def _rule(record: Record, group: Group) -> str:
    if group.is_unchanged:
        return "the same words in both runs"
    rules = {
        rule.name: " and ".join(_condition(record, one) for one in rule.conditions) or "any"
        for rule in record.design.rules
    }
    rules[REST] = "any other"
    # A group that was too small was merged with its neighbour, and has both names.
    names = [group.name] if group.name in rules else group.name.split("+")
    return "; or ".join(rules.get(name, name) for name in names)


def sampling_groups(record: Record) -> Table:
    columns = [
        Column("stratum_no", "The sampling group's number, as in the data.", "1, 2, …", "No."),
        Column("stratum", "Its name.", "text", "Sampling group"),
        Column("rule", "What puts an answer in it, unless an earlier rule fits.", "text", "Rule"),
        *_counts(record),
        Column("weight", "size over graded.", "empty if none is graded, or none was drawn here", "Weight"),
    ]
    rows = [
        [
            group.number,
            stratum_label(record.project, group.name),
            _rule(record, group),
            *_counted(list(group.units)),
            len(group.units) / len(group.graded) if group.graded and record.design.is_sample else None,
        ]
        for group in record.groups
    ]
    note = f"Each {record.unit} is in the first group whose rule it fits."
    return Table("tables/2-sampling.csv", "Table 2. The sample", columns, rows, note)


def _estimated(record: Record) -> Iterator[tuple[str, Estimates, str]]:
    """What has figures, with their unit. The headline comes first."""
    names = [record.design.names[id] for id in record.design.runs]
    if record.analysis.difference:
        yield f"Change from {names[1]} to {names[0]}", record.analysis.difference, "difference"
    for name, estimates in zip(names, record.analysis.runs, strict=True):
        yield name, estimates, "share"


def scores(record: Record) -> Table:
    columns = [
        OF,
        Column("measure", "What is estimated. The first row is the headline.", "text", "Measure"),
        FigureColumn("estimate", "Its value.", SCORE, "Estimate (95% interval)"),
        _graded(record),
        Column("provisional", "Whether too many grades are missing or “Cannot tell”.", YES_OR_NO),
    ]
    is_sample, clinicians = record.design.is_sample, f"{record.clinician.capitalize()}s'"
    rows: list[list[Cell]] = []
    for name, estimates, unit in _estimated(record):
        found, measures = estimates.findings, {}
        # Where unchanged pairs were not drawn, clinicians' grades tell of the difference alone.
        has_grades = unit == "difference" or not record.design.skips_unchanged
        if has_grades and is_sample:
            measures[f"{clinicians} score, these answers"] = Measured(found.corrected_score, unit)
            measures[f"{clinicians} score, cases like these"] = Measured(found.cases_like_these, unit)
        elif has_grades:
            measures[f"{clinicians} score, the graded answers"] = Measured(found.corrected_score, unit)
        if record.design.judges:
            measures["Judge's score"] = Measured(Figure(found.judge_score.value), unit)
        if record.design.judges and has_grades:
            measures["Judge's bias"] = Measured(found.judge_bias, "difference")
        rows += [[name, measure, cell, found.graded, found.provisional] for measure, cell in measures.items()]
    note = "A change or a bias is in percentage points."
    if record.design.judges:
        note += f" The bias is the judge's score minus the {record.clinician}s'. The judge's score is known."
    if len(record.design.judges) > 1:
        note += " It is the mean of the judges'."
    return Table("tables/3-scores.csv", "Table 3. Scores", columns, rows, note)


def scores_by_group(record: Record) -> Table:
    name, estimates, unit = next(_estimated(record))
    tests = {(test.attribute, test.value): test for test in record.analysis.confirmatory}
    columns = [
        LABEL,
        VALUE,
        _graded(record),
        FigureColumn("score", f"The clinicians' score: {name}.", SCORE, "Clinicians (95% interval)"),
        FigureColumn("judge_score", "The judge's, which has no sampling error.", SCORE, "Judge"),
        Column(
            "adjusted_p",
            "For a test that was declared before the draw, Holm's adjusted p.",
            "0 to 1; empty if none was declared, or the grades are too few",
        ),
    ]
    found, declared = estimates.findings, record.design.confirmatory
    overall = Measured(found.corrected_score, unit), Measured(Figure(found.judge_score.value), unit)
    whole = tests.get(("", ""))
    rows: list[list[Cell]] = [["All", "All cases", found.graded, *overall, whole.adjusted if whole else None]]
    for attribute, value in dict.fromkeys([*estimates.labels(), *declared]):
        if part := estimates.slice(attribute, value):
            test = tests.get((attribute, value))
            rows.append(
                [
                    LABELS[attribute],
                    taxonomy.label(record.project, attribute, value),
                    part.graded,
                    Measured(part.corrected, unit),
                    Measured(Figure(part.judge), unit),
                    test.adjusted if test else None,
                ]
            )
    note = f"{name}. A group has no interval below 30 graded, and is exploratory unless it was declared."
    return Table("tables/4-groups.csv", "Table 4. Scores by group of cases", columns, rows, note)

import json
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from typing import Any

from benchmark.stats.agreement import korn_graubard
from benchmark.stats.intervals import Figure
from reviewer.audits.reports import cautions, findings, summary
from reviewer.audits.reports import text as report_text
from reviewer.audits.reports.agreement_text import against_ceiling, rate_or_counts
from reviewer.audits.reports.shared_changes import PairedRow, paired_rows
from reviewer.audits.reports.shared_criteria import HEADINGS, AuditCriteria
from reviewer.audits.sampling.actions import record_look
from reviewer.portal.commands import ConsiliumCommand, audit_of, operator_of
from reviewer.projects import taxonomy
from reviewer.projects.errors import Refused
from reviewer.projects.models import Member
from reviewer.projects.web.formatting import percent, shown
from reviewer.runs.imports.results import DEFAULT_JUDGE
from reviewer.runs.names import named
from reviewer.runs.reports import shared_text
from reviewer.runs.reports.cautions import cautions as of_stored_answers
from reviewer.runs.reports.charts import cases_note, slice_label
from reviewer.runs.reports.highlights import highlights
from reviewer.runs.reports.shared_changes import ChangeRow
from reviewer.runs.reports.shared_criteria import RunCriteria
from reviewer.runs.reports.shortfalls import Breakdown, in_brief, what_is_missing, what_it_could_change
from reviewer.runs.reports.summary import RunReport
from reviewer.runs.visibility import visible_runs


def _line(label: str, figure: Figure, unit: str = "share") -> str:
    return _aligned(label, shown(figure, unit))


def _aligned(label: str, text: dict[str, str]) -> str:
    return f"{label:<54}{text['value']:>8}" + (f"  ({text['interval']})" if text["interval"] else "")


def _missing_lines(whole: Breakdown) -> Iterator[str]:
    yield f"\n{what_is_missing(whole.shortfall, whole.emergent)}"
    yield what_it_could_change(whole.shortfall)
    yield from (f"  {label}: {count}" for _key, label, count in whole.causes)


def _slice_lines(report: RunReport, attribute: str, value: str) -> Iterator[str]:
    part = report.scores.slices[attribute][value]
    yield _line(
        f"  {slice_label(report.run.project, attribute, value)} ({cases_note(part.cases)})", part.score
    )
    for whole in report.missing:
        if lacking := whole.slices.get((attribute, value)):
            yield f"    {in_brief(lacking.shortfall, lacking.shortfall.bounds)}"
            if whole.shortfall.is_certain:
                yield from (f"      {label}: {count}" for _key, label, count in lacking.causes)


def _never_event_lines(criteria: RunCriteria) -> Iterator[str]:
    if criteria.tells_of_never_events:
        yield shared_text.never_events(criteria)
        for row in criteria.rows_with_never_events:
            yield f"  In {row.never_events}: {shared_text.heading(row.criterion)}"
        yield ""


def _highlight_lines(report: RunReport) -> Iterator[str]:
    if found := highlights(report):
        yield "\nWhat stands out"
    for one in found:
        about = f"{one.criterion.to_pass_on().label}: " if one.criterion else ""
        yield f"  {about}{one.text}"


def _criterion_lines(criteria: RunCriteria) -> Iterator[str]:
    if criteria.rows:
        yield "\nBy shared criterion: never-events, and then the clearest failures"
    for row in criteria.rows:
        rate = row.rate
        yield f"  {shared_text.heading(row.criterion)}"
        yield _line(
            f"    Met in {rate.met} of {rate.answers} answers ({cases_note(rate.cases)})", rate.figure
        )
        if rate.bounds:
            low, high = map(percent, rate.bounds)
            yield f"    Missing verdicts: {rate.missing}. So it could be from {low} to {high}."


def _change_lines(rows: Sequence[ChangeRow]) -> Iterator[str]:
    yield (
        shared_text.changes(rows)
        if rows
        else "No case that both have, on one rubric, has a shared criterion."
    )
    for row in rows:
        change = row.change
        yield f"  {shared_text.heading(row.criterion)}"
        unclear = "Too few cases to tell" if change.p_value is None else "No clear change"
        label = f"Clearly {row.finding}" if row.finding else unclear
        yield _line(f"    {label} ({cases_note(change.after.cases)})", change.figure, "difference")
        if change.bounds:
            low, high = (shown(Figure(bound), "difference")["value"] for bound in change.bounds)
            yield f"    Missing verdicts: {change.missing}. So it could be from {low} to {high}."


def _audit_criterion_lines(criteria: AuditCriteria, side: int, run: str) -> Iterator[str]:
    for judge, rows in criteria.by_judge(side):
        if rows:
            yield f"\nBy shared criterion, on {run}" + (f", against {judge}" if judge else "")
            whole = "the answers that changed" if criteria.evidence.design.skips_unchanged else "the run"
            yield f"Take these as hints. Percentages are estimates for {whole}. Counts describe the sample."
        for row in rows:
            yield f"  {shared_text.heading(row.criterion)}"
            yield f"    Grades: {row.found.grades}. Cannot tell: {row.found.cannot_tell}."
            if row.never_events:
                yield f"    Answers in which a clinician found it as a never-event: {len(row.never_events)}."
            yield from (_aligned(f"    {HEADINGS[finding]}", text) for finding, _share, text in row.cells)


def _paired_lines(rows: Sequence[PairedRow]) -> Iterator[str]:
    if rows:
        yield "\nChange by shared criterion since the baseline, in percentage points. Take these as hints."
    for row in rows:
        counts = ", ".join(f"{len(pairs)} {way}" for way, pairs in row.moved.items())
        yield f"  {shared_text.heading(row.criterion)}"
        yield f"    Pairs: {row.pairs}. Clinicians found {counts}."
        yield from (_aligned(f"    {whose}", text) for whose, text in row.cells)


def _run_lines(report: RunReport) -> Iterator[str]:
    found, adjusted = report.scores, report.length_adjusted
    yield from _never_event_lines(report.criteria)
    yield (
        f"{found.answers} answers to {found.cases} cases, {found.unscored} unscored, by the {found.scoring}"
        " rule."
    )
    yield (
        "A 95% interval shows how far a figure might move with other cases. It leaves out the judge's errors."
    )
    yield "A score is not a share of safe answers, or evidence of clinical benefit.\n"
    yield _line("Score", found.score)
    if adjusted:
        yield _line("Score, adjusted for length", adjusted, "signed")
    yield _line("Net score: points earned less penalties", found.signed, "signed")
    yield _line("Points earned", found.positive)
    yield _line("Points lost to penalties", found.penalty, "signed")
    for whole in report.missing:
        yield from _missing_lines(whole)
    yield from _highlight_lines(report)
    yield "\nBy aspect of care"
    for axis, figure in found.axes.items():
        yield _line(f"  {taxonomy.label(report.run.project, 'axis', axis)}", figure, "signed")
    for attribute, parts in found.slices.items():
        yield f"\nBy {taxonomy.title(attribute).lower()}"
        for value in parts:
            yield from _slice_lines(report, attribute, value)
    yield from _criterion_lines(report.criteria)
    if report.baseline:
        yield f"\nChange by shared criterion, from {report.baseline.name} to {report.run.name}"
        yield from _change_lines(report.changes or [])


def _audit_lines(evidence: findings.Evidence, reader: Member) -> Iterator[str]:
    yield from report_text.confirmed_failures(evidence, {answer.id for answer in evidence.confirmed})
    criteria = AuditCriteria(evidence, reader)
    yield from (sentence for of_run in criteria.never_events for sentence in of_run.sentences)
    yield from report_text.conclusion(evidence)
    yield from cautions.of_audit(evidence)
    analysis, names = evidence.analysis, evidence.design.names
    for run, estimates in zip(evidence.design.runs, analysis.runs, strict=True):
        for number, found in enumerate(estimates.findings.judges):
            yield f"\nAgreement of {evidence.judges[number].name} with clinicians, on {names[run]}"
            for label, rate, count in (
                ("  Harms that it caught", korn_graubard(found.penalties.sensitivity), found.penalties.met),
                (
                    "  Yes when clinicians said Yes (sensitivity)",
                    found.overall.sensitivity.figure,
                    found.overall.met,
                ),
                (
                    "  No when clinicians said No (specificity)",
                    found.overall.specificity.figure,
                    found.overall.unmet,
                ),
            ):
                yield _aligned(label, rate_or_counts(rate, count.agreed, count.found))
            yield _line("  Balanced agreement (macro-F1)", found.overall.macro_f1.figure, "coefficient")
            yield _line("  Agreement beyond chance (kappa)", found.overall.kappa.figure, "coefficient")
            yield f"  {against_ceiling(estimates.ceiling(number), evidence.design.margin)}"
        if (between := estimates.findings.reliability).alpha is not None:
            yield f"\nAgreement between clinicians, on {names[run]}"
            yield _line(f"  Krippendorff's alpha, on {between.units} criteria", between.figure, "coefficient")
    for side, run in enumerate(evidence.design.runs):
        yield from _audit_criterion_lines(criteria, side, names[run])
    yield from _paired_lines(paired_rows(criteria))
    yield "\nSampling groups"
    for stratum in analysis.main.strata:
        label = report_text.stratum_label(reader.project, stratum.name)
        yield f"  {label}: {stratum.graded} graded of {stratum.sampled} drawn from {stratum.size}"


class Command(ConsiliumCommand):
    help = "Print the scores of a run, or the findings of an audit."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        subject = parser.add_mutually_exclusive_group(required=True)
        subject.add_argument("--run", metavar="NAME")
        subject.add_argument("--audit", metavar="NAME")
        parser.add_argument(
            "--judge", metavar="NAME", help="with --run; it may be left out if the run has one"
        )
        parser.add_argument(
            "--baseline", metavar="RUN", help="with --run; add the change in each shared criterion since it"
        )
        parser.add_argument("--json", action="store_true")

    def run(self, **options: Any) -> None:
        operator = operator_of(options["project"])
        if options["audit"] is not None:
            if options["judge"]:
                raise Refused("An audit's judges were fixed when it was drawn. Leave out --judge.")
            if options["baseline"]:
                raise Refused("An audit's baseline was fixed when it was drawn. Leave out --baseline.")
            evidence = findings.Evidence(audit_of(operator, options["audit"]))
            record_look(audit=evidence.audit, by=operator)
            data, lines = summary.as_json(evidence, operator), _audit_lines(evidence, operator)
        else:
            run = named(visible_runs(operator), options["run"], "run")
            judges = run.judges.all()
            name = options["judge"] or (judges[0].name if len(judges) == 1 else DEFAULT_JUDGE)
            judge = named(judges, name, "judge of this run")
            baseline = (
                named(visible_runs(operator), options["baseline"], "run") if options["baseline"] else None
            )
            report = RunReport(run, judge, operator, baseline)
            self.warn(of_stored_answers(run, judge))
            data, lines = report.as_json(), _run_lines(report)
            self.warn(
                [f"{run.get_reference_display()}. Its score is only for comparison."] if run.reference else []
            )
            self.warn(
                [f"Answers that were asked for and not given: {data['missing_answers']}."]
                if data["missing_answers"]
                else []
            )
        self.stdout.write(
            json.dumps(data, indent=2, allow_nan=False) if options["json"] else "\n".join(lines)
        )

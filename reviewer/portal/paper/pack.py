"""The files of a pack, and the zip that holds them."""

import zipfile
from typing import IO

from django.template.loader import render_to_string
from django.utils import timezone, translation

from benchmark.audits.findings import fewest_for_an_interval
from reviewer import __version__
from reviewer.audits.exports import bundle
from reviewer.audits.models import Audit
from reviewer.audits.reports import cautions
from reviewer.audits.reports import text as report_text
from reviewer.audits.reports.never_events import NeverEvents
from reviewer.portal.paper import agreement_tables, data_tables, flow, materials, procedure, result_tables
from reviewer.portal.paper.checklists import checklists
from reviewer.portal.paper.prose import Gap, Paragraph, Section, day
from reviewer.portal.paper.record import Record
from reviewer.portal.paper.tables import Table, codebook
from reviewer.portal.paper.word import Document
from reviewer.projects.db.snapshot import one_moment
from reviewer.projects.models import Member
from reviewer.runs.reports import cautions as run_cautions

SECTIONS = (
    procedure.overview,
    materials.cases,
    materials.rubrics,
    materials.systems,
    materials.judges,
    procedure.sample,
    procedure.grading,
    procedure.missing,
    procedure.analysis,
)
TABLES = (
    result_tables.cases,
    result_tables.sampling_groups,
    result_tables.scores,
    result_tables.scores_by_group,
    agreement_tables.agreement,
    agreement_tables.judge_accuracy,
)


class Pack:
    """It is read at one moment, so that its files agree with each other, and `exposures` with them all."""

    def __init__(self, audit: Audit, reader: Member, *, with_text: bool) -> None:
        with one_moment(), translation.override("en"):
            record = Record(Audit.objects.get(id=audit.id), reader, with_text=with_text)
            self.exposures = bundle.exposures(record.audit, with_text)  # it shows what a bundle does
            self.notices = _notices(record)
            self._files = _files(record)

    def write(self, file: IO[bytes]) -> None:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for path, content in self._files.items():
                archive.writestr(path, content)


def _notices(record: Record) -> list[str]:
    said = list(record.warnings)
    if holdouts := sum(case.is_holdout for case in record.cases.values()):
        said.append(f"Private holdouts, whose ratings and labels are here without ids or text: {holdouts}.")
    is_erased = any(one.erased_at for one in record.cases.values()) or any(r.is_erased for r in record.runs)
    if record.with_text and is_erased:
        said.append("Some text has been erased, and is left out.")
    return said


def _files(record: Record) -> dict[str, bytes]:
    results, lists = [table(record) for table in TABLES], checklists(record)
    texts = data_tables.texts(record) if record.with_text else []
    tables = [*results, flow.as_table(record), *data_tables.ratings(record), *texts, *lists]
    tables.append(codebook(tables))
    return {
        "README.txt": _readme(record, tables),
        "methods.docx": _methods(record, results),
        "checklists.docx": _checklists(record, lists),
        "flow.svg": flow.as_svg(record),
        "reproduce.R": _script(record),
        **{table.path: table.as_csv() for table in tables},
    }


def _methods(record: Record, tables: list[Table]) -> bytes:
    document = Document("Methods", record.warnings)
    advice = Gap("fill in or delete each highlighted gap, and check every sentence against what you know")
    document.add_part("Methods", [Section("", [[advice]]), *(section(record) for section in SECTIONS)])
    document.add_part("Results", [Section("", _results(record))])
    document.add_part("Limits to discuss", [Section("", [[limit] for limit in _limits(record)])])
    document.add_part("Tables")
    for table in tables:
        document.add_table(table)
    return document.as_bytes()


def _results(record: Record) -> list[Paragraph]:
    """The audit's own conclusion, which names no case."""
    evidence = record.evidence
    never_events = [
        sentence for side in range(len(record.runs)) for sentence in NeverEvents(evidence, side).sentences
    ]
    return [report_text.conclusion(evidence), [*report_text.confirmed_failures(evidence, ()), *never_events]]


def _limits(record: Record) -> list[str]:
    said = cautions.of_audit(record.evidence)
    said += [caution for run in record.runs for caution in run_cautions.of_chatbot(run)]
    said.append(
        "Nothing here shows that the cases represent real users' conversations. Neither a high"
        " score nor agreement between raters shows that a system is clinically safe."
    )
    return list(dict.fromkeys(said))


def _checklists(record: Record, tables: list[Table]) -> bytes:
    document = Document("Reporting checklists", record.warnings)
    about = [
        "For each item, this says whether the pack answers it, and where. The topics are only reminders: work"
        " from the checklists themselves, and send the journal their own forms. Some items apply only to"
        " other kinds of study, which is for you to judge."
    ]
    document.add_part("Reporting checklists", [Section("", [about])])
    for table in tables:
        document.add_table(table)
    return document.as_bytes()


def _script(record: Record) -> bytes:
    """Nothing that a user typed is in it."""
    design, estimates = record.design, record.analysis.main
    context = {
        "warnings": record.warnings,
        "scoring": design.scoring.value,
        "is_sample": design.is_sample,
        "fewest": fewest_for_an_interval(sum(s.size for s in estimates.strata), estimates.summary.unchanged),
    }
    return render_to_string("portal/paper/reproduce.R", context).encode()


def _readme(record: Record, tables: list[Table]) -> bytes:
    context = {
        "audit": record.audit,
        "project": record.project,
        "made": day(timezone.now()),
        "version": __version__,
        "notices": _notices(record),
        "tables": tables,
    }
    return render_to_string("portal/paper/README.txt", context).encode()

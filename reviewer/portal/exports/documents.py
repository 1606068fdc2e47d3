"""The exports that have one form, and are written whole: an audit's files, and the project's archive."""

from collections.abc import Callable
from typing import IO

from reviewer.audits.exports import bundle as bundle_export
from reviewer.audits.exports import worksheets
from reviewer.audits.exports.report import Report
from reviewer.audits.exports.sample import Sample
from reviewer.audits.gates.decisions import decide
from reviewer.audits.models import Audit
from reviewer.portal.archive import privacy
from reviewer.portal.archive.exporter import write_archive
from reviewer.portal.exports.plans import DocumentPlan, Wanted
from reviewer.projects.errors import Refused
from reviewer.projects.models import Member


def sample(wanted: Wanted, by: Member) -> DocumentPlan:
    audit = _the_audit(wanted)
    drawn = Sample(audit)
    return DocumentPlan(
        name=f"audit-{audit.number}-sample",
        exposures=drawn.exposures,
        log=lambda: drawn.log(by),
        write=_writer_of(drawn.as_csv),
    )


def worksheet(wanted: Wanted, by: Member) -> DocumentPlan:
    audit = _the_audit(wanted)
    return DocumentPlan(
        name="worksheet",  # it goes to a grader, so it does not name the audit
        exposures=worksheets.outside_exposures(audit),
        log=_logged_by_its_writer,
        write=_writer_of(lambda: worksheets.outside_worksheet(audit=audit, by=by)),
    )


def report(wanted: Wanted, by: Member) -> DocumentPlan:
    """On an audit, or on a gate's decision. Deciding is recorded here, as it is wherever a gate is read."""
    if wanted.gate:
        if wanted.audit or not wanted.run:
            raise Refused("With a gate, give a run and no audit: a gate chooses the audit itself.")
        decision = decide(wanted.gate, wanted.run, by)
        name, made = "gate", Report(decision.audit, by, decision, with_text=wanted.text)
    else:
        audit = _the_audit(wanted)
        name, made = f"audit-{audit.number}", Report(audit, by, with_text=wanted.text)
    return DocumentPlan(
        name=name,
        exposures=made.exposures,
        audits=[made.audit] if made.audit else [],
        log=made.log,
        write=_writer_of(made.as_html),
    )


def bundle(wanted: Wanted, by: Member) -> DocumentPlan:
    audit = _the_audit(wanted)
    return DocumentPlan(
        name=f"audit-{audit.number}-bundle",
        exposures=bundle_export.exposures(audit, wanted.text),
        log=_logged_by_its_writer,
        write=_writer_of(lambda: bundle_export.export_bundle(audit=audit, with_text=wanted.text, by=by)),
    )


def paper(wanted: Wanted, by: Member) -> DocumentPlan:
    from reviewer.portal.paper.pack import Pack  # python-docx is slow to import

    audit = _the_audit(wanted)
    pack = Pack(audit, by, with_text=wanted.text)
    return DocumentPlan(
        name=f"audit-{audit.number}-paper",
        exposures=pack.exposures,
        notices=pack.notices,
        audits=[audit],
        write=pack.write,
    )


def archive(wanted: Wanted, by: Member) -> DocumentPlan:
    privacy.refuse_if_private(by)
    return DocumentPlan(
        name=f"{by.project.slug}-archive",
        exposures=[] if by.is_operator else privacy.exposures(by),  # the operator is never given work
        log=_logged_by_its_writer,
        write=lambda file: write_archive(file=file, by=by),
    )


def _the_audit(wanted: Wanted) -> Audit:
    if wanted.audit is None:
        raise Refused("Say which audit (--audit).")
    return wanted.audit


def _logged_by_its_writer() -> None:
    """For a file that is read at one moment, and whose event holds its hashes or its size.

    Only its writer knows those. It also checks the member again, against exactly what it writes.
    """


def _writer_of(content: Callable[[], bytes]) -> Callable[[IO[bytes]], None]:
    def write(file: IO[bytes]) -> None:
        file.write(content())

    return write

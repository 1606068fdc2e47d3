"""Cases, and how their rubrics were made."""

from collections.abc import Iterable, Iterator, Mapping
from uuid import UUID

from django.utils.translation import gettext as _

from benchmark.formats import CASE_FORMATS
from benchmark.formats.tabular import cases as case_tables
from benchmark.rubrics.consensus import TWO_PERSON_LABEL
from reviewer.portal.exports.plans import Row, TablePlan, Wanted, people
from reviewer.projects.models import Member
from reviewer.rubrics.cases import exporter
from reviewer.rubrics.reports import provenance_file
from reviewer.rubrics.reports.provenance import History
from reviewer.work import blinding
from reviewer.work.models import Secret


def cases(wanted: Wanted, by: Member) -> TablePlan:
    """Plain `jsonl` is the format of the benchmark whose scoring rule the project uses."""
    format = by.project.scoring if wanted.format == "jsonl" else wanted.format
    export = exporter.prepare(format=format, edition=wanted.edition, holdouts=wanted.holdouts, by=by)
    return TablePlan(
        name=f"{by.project.slug}-edition-{wanted.edition.number}" if wanted.edition else "",
        rows=(
            dict(zip(case_tables.COLUMNS, row, strict=True))
            for row in case_tables.rows_of(exporter.records(export, by))
        ),
        exposures=export.exposures,
        notices=export.notices,
        lines=exporter.lines(export, by) if format in CASE_FORMATS else None,
        log=lambda: exporter.log(export, by),
    )


def provenance(wanted: Wanted, by: Member) -> TablePlan:
    listed, names = provenance_file.rounds_for(by, wanted.edition, wanted.holdouts), people(wanted, by)
    everything = listed if wanted.holdouts else provenance_file.rounds_for(by, wanted.edition, holdouts=True)
    left_out = len({case for _round, case in everything} - {case for _round, case in listed})
    return TablePlan(
        name=f"{by.project.slug}-edition-{wanted.edition.number}-provenance" if wanted.edition else "",
        rows=_proposals(provenance_file.histories(listed), names, by.project.canary),
        exposures=blinding.of_cases(Secret.RUBRIC, (case for _round, case in listed)),
        notices=[_("Private holdouts left out: %(n)d.") % {"n": left_out}] if left_out else [],
        lines=provenance_file.lines(listed, names, by.project.canary),
    )


def _proposals(histories: Iterable[History], names: Mapping[UUID, str], canary: str) -> Iterator[Row]:
    for history in histories:
        round = history.round
        authors = {"adjudicator": round.adjudicator_id, "a": round.drafter_a_id, "b": round.drafter_b_id}
        if round.is_two_person:  # the matcher's stances are in their own seat's columns
            del authors["adjudicator"]
        about = {
            "case_id": round.case.key,
            "round": round.number,
            "kind": round.kind,
            "state": round.state,
            "protocol": round.protocol,
            **{seat: names[author] for seat, author in authors.items() if author},
            "waived": ", ".join(sorted({waiver.requirement for waiver in history.waivers})),
            "canary": canary,
            "label": TWO_PERSON_LABEL if round.is_two_person else "",
            "matched_by": round.matcher_seat,
            "unmet": ", ".join(sorted({one.requirement for one in history.unmet if not one.is_waived})),
        }
        if not history.decided:  # it was cancelled
            yield about
        for number, item in enumerate(history.decided, 1):
            row = {
                **about,
                "proposal_no": number,
                "criterion": item.proposal.text,
                "points": item.proposal.points,
                "axis": item.proposal.axis,
                "kept": item.decision.kept,
                "picked_by": ", ".join(v.seat for v in item.voices if any(c.is_picked for c in v.wrote)),
            }
            if not round.is_two_person:
                row |= {
                    "adjudicator_stance": item.proposal.stance,
                    "adjudicator_reason": item.proposal.reason,
                }
            for voice in (voice for voice in item.voices if voice.seat):
                seat = voice.seat.lower()
                row |= {
                    f"{seat}_stance": voice.stance.value,
                    f"{seat}_basis": item.decision.drafters[voice.seat].basis.value,
                    f"{seat}_wrote": "\n".join(f"{c.text} ({c.points:+d})" for c in voice.wrote),
                    f"{seat}_comment": voice.comment,
                }
            yield row

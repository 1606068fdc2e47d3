"""Turning an audit's selections into work for clinicians."""

import secrets
from collections import defaultdict
from collections.abc import Mapping
from uuid import uuid5

from reviewer.audits import grading, stand_ins
from reviewer.audits.kinds import REGRADE
from reviewer.audits.models import Audit, Counted, Grading, Selection
from reviewer.projects.permissions import lock_cases
from reviewer.runs.models import Run
from reviewer.work import leases


def offer(audit: Audit, wanted: Mapping[Selection, range]) -> int:
    """Ask for these further gradings of each answer, less any that it has. Returns how many those are.

    Imported grades are not taken over, since nothing shows that they were blind.
    """
    for run in Run.objects.filter(id__in=audit.frame.run_ids):
        run.require_answers()
    cases = lock_cases(selection.case_id for selection in wanted)
    likeness = dict(audit.selections.values_list("answer", "answer__likeness"))
    shown = audit.frame.run.slot_fields
    earlier = defaultdict(list)
    standing = Grading.objects.filter(answer__in=audit.selections.values("answer"), successor=None)
    blind = standing.filter(imported_by=None) | standing.filter(assignment__opened_at__isnull=False)
    for found in blind.select_related("selection").order_by("submitted_at"):
        earlier[found.answer_id].append(found)
    counted, slots = [], []
    already = set(Counted.objects.filter(selection__audit=audit).values_list("selection", "grading"))
    for selection, turns in wanted.items():
        usable = [
            g
            for g in earlier[selection.answer_id]
            if (selection.id, g.id) not in already and grading.covers(g, selection)
        ][: len(turns)]
        counted += [
            Counted(project_id=audit.project_id, selection=selection, grading=found) for found in usable
        ]
        pair = selection.stratum_id if audit.frame.baseline_id else None
        slots += [
            leases.new_slot(
                REGRADE,
                cases[selection.case_id],
                selection.id,
                group=selection.answer_id,
                sight=likeness[selection.answer_id],
                spread=str(selection.stratum_id or audit.id),
                together=pair and uuid5(pair, f"{selection.position} {turn}"),
                order=secrets.randbits(62),
                **shown,
            )
            for turn in turns[len(usable) :]
        ]
    leases.offer(slots)
    stand_ins.source().offered(audit)
    return len(Counted.objects.bulk_create(counted))

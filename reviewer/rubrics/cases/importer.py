"""Bringing cases into a project: all of them or none, and never twice."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from uuid import UUID

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from benchmark.digests import digest
from benchmark.formats.fields import at_most
from benchmark.formats.records import TWO_PERSON, CaseRecord, Labels, turns
from reviewer.celery import enqueue
from reviewer.projects.db import bulk
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Case, CaseVersion, Member, Project, Role, Stage
from reviewer.projects.permissions import lock_cases, lock_project, require
from reviewer.rubrics.cases import families, requirements, screening, terms, versions
from reviewer.rubrics.models import Criterion, Rubric, RubricEntry
from reviewer.rubrics.reports import two_person
from reviewer.rubrics.rounds import lifecycle
from reviewer.rubrics.shared import recurrences

IMPORTED = EventType("cases.imported", gettext_lazy("Cases loaded"))
BATCH = 1000  # cases whose rows are in memory at once
Current = tuple[CaseVersion, list[RubricEntry]]


@dataclass
class ImportedCases:
    added: list[Case] = field(default_factory=list)
    replaced: list[Case] = field(default_factory=list)
    unchanged: int = 0
    criteria: int = 0
    # In a project that uses standing criteria alone: cases that took them, and cases that could not.
    on_standing: int = 0
    unreached: int = 0
    notices: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        added, drafting = len(self.added), sum(not case.rubric_number for case in self.added)
        parts = [ngettext("%(n)d case added", "%(n)d cases added", added) % {"n": added}]
        if self.replaced:
            parts.append(_("%(n)d replaced") % {"n": len(self.replaced)})
        if self.criteria:
            parts.append(
                ngettext("with %(n)d criterion", "with %(n)d criteria", self.criteria) % {"n": self.criteria}
            )
        if self.on_standing:
            parts.append(_("%(n)d on standing criteria alone") % {"n": self.on_standing})
        if self.unreached:
            parts.append(
                _("%(n)d that no standing criterion with positive points reaches") % {"n": self.unreached}
            )
        elif drafting:
            parts.append(_("%(n)d to be drafted") % {"n": drafting})
        if self.unchanged:
            parts.append(_("%(n)d already here") % {"n": self.unchanged})
        return ", ".join(parts) + "."


@action
def import_cases(
    *, records: Sequence[CaseRecord], by: Member, defaults: Labels | None = None, provisional: bool = False
) -> ImportedCases:
    """`defaults` fill labels that a record leaves unknown. `provisional` cases come from a results file."""
    project = by.project = lock_project(by.project_id)
    require(by, Role.AUDITOR if provisional else Role.MANAGER)
    if defaults and (
        unknown := _unknown_labels(project, CaseRecord("", [], labels=defaults, place=_("The default")))
    ):
        raise Refused(*unknown)
    digests = {record.id: _digest(record) for record in records}
    known = {case.key: case for case in Case.objects.filter(project=project) if case.key in digests}
    known = {case.key: case for case in lock_cases(case.id for case in known.values()).values()}
    differing = [case for key, case in known.items() if case.imported_digest != digests[key]]
    current = _current(project, differing)
    records = _respelled(project, records)
    if defaults:
        records = [replace(record, labels=_with_defaults(record.labels, defaults)) for record in records]

    problems = [problem for record in records for problem in _unknown_labels(project, record)]
    fresh, result = [], ImportedCases()
    for record in records:
        case = known.get(record.id)
        if case is None or (case.is_provisional and case.id in current):
            fresh.append(record)
        elif case.id in current and (part := _difference(case, current[case.id], record)):
            message = _(
                "%(place)s: case %(id)s is already here, with %(part)s. Give the new one another id, or"
                " change the case on its page."
            )
            problems.append(message % {"place": record.place, "id": record.id, "part": part})
        else:
            result.unchanged += 1
    if problems:
        raise Refused(*at_most(problems))
    if not fresh:
        families.relate(project, records, fresh)
        return result

    axes = (criterion.axis for record in fresh for criterion in record.criteria)
    result.notices += terms.add(project, axes, (record.labels.theme for record in fresh))
    position = versions.last_position(project.id)
    for batch in bulk.batches(fresh, BATCH):
        rows, added = versions.NewRows(), []
        for record in batch:
            if case := known.get(record.id):
                _replace(case, current[case.id][1], record, rows)
                result.replaced.append(case)
            else:
                position += 1
                case = Case(
                    project_id=project.id, key=record.id, position=position, is_provisional=provisional
                )
                _fill(case, record, rows)
                added.append(case)
            case.imported_digest = "" if provisional else digests[record.id]
        bulk.insert(added, analyse=False)
        for some in (rows.versions, rows.rubrics, rows.criteria, rows.entries):
            bulk.insert(some, analyse=False)
        result.added += added
        result.criteria += len(rows.entries)
    for case in result.replaced:
        case.save()
    result.notices += families.relate(project, records, fresh)
    result.notices += screening.notices(project.id, fresh)
    if len(fresh) + result.criteria >= bulk.MANY:
        bulk.analyse_tables(Case, CaseVersion, Rubric, Criterion, RubricEntry)
    IMPORTED.log(
        by, content=[digests[r.id] for r in fresh], added=len(result.added), replaced=len(result.replaced)
    )
    if result.criteria:
        recurrences.share_imported(project.id)
    bare = [case for case in result.added if not case.rubric_number]
    lifecycle.begin(bare, by=by)
    if project.standing_alone:
        result.on_standing = sum(case.rubric_number > 0 for case in bare)
        result.unreached = len(bare) - result.on_standing
    if count := len(result.replaced):
        notice = ngettext(
            "%(n)d case that was made from a results file now has this file's conversation and labels."
            " Verdicts stay where the criteria match.",
            "%(n)d cases that were made from a results file now have this file's conversations and labels."
            " Verdicts stay where the criteria match.",
            count,
        )
        result.notices.append(notice % {"n": count})
        result.notices += requirements.gap_notices(by, {case.id for case in result.replaced})
        enqueue("reconsider", project.id)
    result.notices += requirements.unlabelled([*result.added, *result.replaced]).values()
    return result


def _digest(record: CaseRecord) -> str:
    criteria = [[c.text, c.points, c.axis, c.extra] for c in record.criteria]
    family = [record.variant_of] if record.variant_of else []
    return digest([record.messages, criteria, vars(record.labels), record.canary, record.extra, *family])


def _respelled(project: Project, records: Sequence[CaseRecord]) -> list[CaseRecord]:
    axis, acuity, persona, theme = (
        terms.speller(project, kind) for kind in ("axis", "acuity", "persona", "theme")
    )

    def respelled(record: CaseRecord) -> CaseRecord:
        was = record.labels
        return replace(
            record,
            criteria=[replace(criterion, axis=axis(criterion.axis)) for criterion in record.criteria],
            labels=replace(
                was, acuity=acuity(was.acuity), persona=persona(was.persona), theme=theme(was.theme)
            ),
        )

    # A row in a benchmark's own format leaves as it came.
    return [record if record.origin else respelled(record) for record in records]


def _with_defaults(labels: Labels, defaults: Labels | None) -> Labels:
    if defaults is None:
        return labels
    unknown = {name for name, value in vars(labels).items() if value in ("", None, ())}
    return replace(labels, **{name: getattr(defaults, name) for name in unknown})


def _current(project: Project, cases: Sequence[Case]) -> dict[UUID, Current]:
    if not cases:
        return {}
    wanted = {case.id for case in cases}
    rubrics = dict(versions.current_rubrics(project).values_list("case", "id"))
    entries = versions.entries_by_rubric(versions.current_rubrics(project))
    found = (
        version for version in versions.current_versions(project).iterator() if version.case_id in wanted
    )
    return {v.case_id: (v, entries[rubrics[v.case_id]] if v.case_id in rubrics else []) for v in found}


def _difference(case: Case, current: Current, record: CaseRecord) -> str | None:
    """How a record contradicts the case. What the record leaves out contradicts nothing."""
    version, entries = current
    if case.erased_at:
        return _("its text erased")
    if turns(version.messages) != turns(record.messages):
        return _("another conversation")
    # The file may be the one that brought the case, or an export that has its standing criteria too.
    ours = [
        [(entry.text.strip(), entry.points, entry.axis) for entry in some]
        for some in (entries, [entry for entry in entries if entry.is_own])
    ]
    if record.criteria and [(c.text.strip(), c.points, c.axis) for c in record.criteria] not in ours:
        return _("another rubric") if entries else _("no rubric")
    labels = _with_defaults(two_person.untagged(record.labels), case.labels)
    return None if labels == case.labels else _("other labels")


def _unknown_labels(project: Project, record: CaseRecord) -> list[str]:
    return terms.unknown(project, record.place, [record.labels.acuity], [record.labels.persona])


def _fill(
    case: Case, record: CaseRecord, rows: versions.NewRows, earlier: Sequence[RubricEntry] = ()
) -> None:
    for name, value in vars(two_person.untagged(record.labels)).items():
        setattr(case, name, list(value) if name == "tags" else value)
    version = rows.add_version(
        case, record.messages, origin=record.origin, extra=record.extra, canary=record.canary
    )
    if case.stage != Stage.WITHDRAWN:
        case.stage = Stage.FINAL if record.criteria else Stage.DRAFTING
    if record.criteria:
        case.rubric_number += 1
        is_two_person = TWO_PERSON in record.labels.tags
        rows.add_rubric(case, version, record.criteria, earlier=earlier, is_two_person=is_two_person)


def _replace(case: Case, entries: list[RubricEntry], record: CaseRecord, rows: versions.NewRows) -> None:
    case.is_provisional, case.version_number = False, case.version_number + 1
    labels = _with_defaults(record.labels, case.labels)
    _fill(
        case,
        replace(record, labels=labels, criteria=record.criteria or versions.as_records(entries)),
        rows,
        entries,
    )

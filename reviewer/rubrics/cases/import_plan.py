"""What a file's cases would do to a project, worked out from reads alone. `importer` stores it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from uuid import UUID

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from benchmark.digests import digest
from benchmark.formats.records import CaseRecord, CriterionRecord, Labels, turns
from reviewer.projects.models import Case, CaseVersion, Member, Project, Stage
from reviewer.rubrics.cases import families, requirements, screening, terms, versions
from reviewer.rubrics.models import Round, RubricEntry
from reviewer.rubrics.reports import two_person
from reviewer.rubrics.rounds import lifecycle
from reviewer.rubrics.shared.following import Remaker
from reviewer.rubrics.shared.library import Library
from reviewer.work.routing.eligibility import PROFILE
from reviewer.work.routing.shortages import Prospect

Current = tuple[CaseVersion, list[RubricEntry]]


@dataclass
class ImportedCases:
    added: list[Case] = field(default_factory=list)
    replaced: list[Case] = field(default_factory=list)
    unchanged: int = 0
    criteria: int = 0
    drafting: int = 0
    # In a project that uses standing criteria alone: cases that took them, and cases that could not.
    on_standing: int = 0
    unreached: int = 0
    notices: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        added = len(self.added)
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
                _("%(n)d to which no standing criterion with positive points applies") % {"n": self.unreached}
            )
        elif self.drafting:
            parts.append(_("%(n)d to be drafted") % {"n": self.drafting})
        if self.unchanged:
            parts.append(_("%(n)d already here") % {"n": self.unchanged})
        return ", ".join(parts) + "."


@dataclass(frozen=True)
class Arrival:
    """A record, and its case as it will be stored."""

    case: Case
    record: CaseRecord
    digest: str  # of the record as the file had it
    is_new: bool = True  # or it replaces a provisional case, whose rubric has the `earlier` entries
    earlier: Sequence[RubricEntry] = ()
    standing: Sequence[CriterionRecord] = ()  # the rubric that it takes for lack of its own

    @property
    def criteria(self) -> Sequence[CriterionRecord]:
        return self.record.criteria or self.standing


@dataclass(frozen=True)
class CasesPlan:
    arrivals: Sequence[Arrival]
    new_terms: terms.NewTerms
    relations: families.Relations
    outcome: ImportedCases

    def prospect(self, project: Project) -> Prospect:
        """The work that the cases bring."""
        joining, alike = self.relations.joining, defaultdict(list)
        related = {*joining, *joining.values()}
        for case in self.outcome.added:
            if not (case.rubric_number or project.standing_alone):
                # What someone did on a relative may bar them, so a case with a family stands for no other.
                profile = tuple(getattr(case, name) for name in PROFILE)
                alike[case.id if case.id in related else profile].append(case)
        offered = []
        for first, *others in alike.values():
            slots = lifecycle.first_slots(Round(protocol=project.protocol), first)
            for slot in slots:
                slot.case = first
            offered.append((slots, 1 + len(others)))
        return Prospect(offered, {case.id: case for case in self.outcome.replaced}, joining)


def plan_cases(
    records: Sequence[CaseRecord],
    by: Member,
    problems: list[str],
    *,
    defaults: Labels | None = None,
    from_results: bool = False,
) -> CasesPlan:
    """It may be stored only if it adds no `problems`.

    `defaults` fill labels that a record leaves unknown. A rubric `from_results` is provisional.
    """
    project = by.project
    digests = {record.id: _digest(record) for record in records}
    known = {case.key: case for case in Case.objects.filter(project=project) if case.key in digests}
    current = _current(project, [case for key, case in known.items() if case.imported_digest != digests[key]])
    records = _in_own_terms(project, records, defaults, problems)

    arrivals, position = [], versions.last_position(project.id)
    remaker = Remaker(Library(project.id), fills_empty=True) if project.standing_alone else None
    for record in records:
        case = known.get(record.id)
        if case is None:
            position += 1
            case = Case(project_id=project.id, key=record.id, position=position)
            _fill(case, record, digests[record.id], from_results and bool(record.criteria))
            standing = remaker.first_rubric(case) if remaker and not record.criteria else ()
            arrivals.append(Arrival(case, record, digests[record.id], standing=standing))
        elif case.is_provisional and case.id in current:
            arrivals.append(_replacing(case, current[case.id][1], record, digests[record.id]))
        elif case.id in current and (part := _difference(case, current[case.id], record)):
            message = _(
                "%(place)s: case %(id)s is already here, with %(part)s. Give the new one another id, or"
                " change the case on its page."
            )
            problems.append(message % {"place": record.place, "id": record.id, "part": part})

    relations = families.relate(project, records, [one.case for one in arrivals], problems)
    fresh = {one.case.key for one in arrivals}
    new_terms = terms.NewTerms.among(
        project,
        (criterion.axis for record in records if record.id in fresh for criterion in record.criteria),
        (record.labels.theme for record in records if record.id in fresh),
    )
    outcome = _counted(arrivals, len(records), project)
    if arrivals and not problems:
        outcome.notices = [
            *new_terms.notices,
            *relations.notices,
            *_notices(arrivals, relations.originals, by),
        ]
    return CasesPlan(arrivals, new_terms, relations, outcome)


def _in_own_terms(
    project: Project, records: Sequence[CaseRecord], defaults: Labels | None, problems: list[str]
) -> list[CaseRecord]:
    records = _respelled(project, records)
    default = CaseRecord("", [], labels=defaults or Labels(), place=_("The default"))
    problems += [problem for record in (default, *records) for problem in _unknown_labels(project, record)]
    if defaults is None:
        return records
    return [replace(record, labels=_with_defaults(record.labels, defaults)) for record in records]


def _counted(arrivals: Sequence[Arrival], records: int, project: Project) -> ImportedCases:
    bare = sum(not one.criteria for one in arrivals if one.is_new)
    return ImportedCases(
        added=[one.case for one in arrivals if one.is_new],
        replaced=[one.case for one in arrivals if not one.is_new],
        unchanged=records - len(arrivals),
        criteria=sum(len(one.record.criteria) for one in arrivals),
        drafting=0 if project.standing_alone else bare,
        on_standing=sum(bool(one.standing) for one in arrivals),
        unreached=bare if project.standing_alone else 0,
    )


def _notices(arrivals: Sequence[Arrival], originals: Mapping[str, str], by: Member) -> list[str]:
    cases = [one.case for one in arrivals]
    alike = screening.lookalikes(by.project_id, cases, originals)
    notices = screening.notices([one.record for one in arrivals], alike)
    if replaced := [one.case for one in arrivals if not one.is_new]:
        notice = ngettext(
            "%(n)d case that was made from a results file now has this file's conversation and labels."
            " Verdicts stay where the criteria match.",
            "%(n)d cases that were made from a results file now have this file's conversations and labels."
            " Verdicts stay where the criteria match.",
            len(replaced),
        )
        notices += [notice % {"n": len(replaced)}, *requirements.gap_notices(by, replaced)]
    return [*notices, *requirements.unlabelled(cases).values()]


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


def _fill(case: Case, record: CaseRecord, file_digest: str, is_provisional: bool = False) -> None:
    for name, value in vars(two_person.untagged(record.labels)).items():
        setattr(case, name, list(value) if name == "tags" else value)
    versions.describe(case, record.messages)
    case.is_provisional, case.imported_digest = is_provisional, "" if is_provisional else file_digest
    if case.stage != Stage.WITHDRAWN:
        case.stage = Stage.FINAL if record.criteria else Stage.DRAFTING
    if record.criteria:
        case.rubric_number += 1


def _replacing(case: Case, entries: list[RubricEntry], record: CaseRecord, file_digest: str) -> Arrival:
    labels = _with_defaults(record.labels, case.labels)
    record = replace(record, labels=labels, criteria=record.criteria or versions.as_records(entries))
    case.version_number += 1
    _fill(case, record, file_digest)
    return Arrival(case, record, file_digest, is_new=False, earlier=entries)

"""What an edition is made of, and who made it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import median
from uuid import UUID

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from benchmark.formats.records import MODEL_WRITTEN
from benchmark.scores.scoring import THIN
from reviewer.projects import taxonomy
from reviewer.projects.models import TEEN, CaseVersion, Member, Project
from reviewer.projects.web.formatting import points as signed
from reviewer.projects.web.tables import Cell, Table, share
from reviewer.rubrics.cases import versions
from reviewer.rubrics.editions.counts import Counts, counts_of
from reviewer.rubrics.models import Edition, Round, Rubric, RubricEntry
from reviewer.rubrics.reports import two_person
from reviewer.rubrics.reports.consensus import consensus_tables
from reviewer.rubrics.rounds import authorship
from reviewer.rubrics.visibility import visible_rounds
from reviewer.work import blinding
from reviewer.work.models import Assignment, Secret
from reviewer.work.routing import unmet_work

SMALLEST_GROUP = 3  # fewer clinicians than this could be recognised


def datasheet(edition: Edition, viewer: Member) -> tuple[list[Table], bool]:
    """The tables, and whether those about rubrics were withheld because the viewer's own work hides some."""
    project = viewer.project
    rubrics = Rubric.objects.filter(edition_entries__edition=edition)
    rounds = authorship.own_rounds(rubrics)
    counts = counts_of([edition])[edition.id]
    tables = [_summary(edition, counts, rounds), *_cases(project, edition, counts.erased)]
    is_withheld = edition.entries.filter(
        case__in=blinding.hidden_cases(viewer, Secret.RUBRIC, Secret.POINTS)
    ).exists()
    if not is_withheld:
        tables += _criteria(
            project, RubricEntry.objects.filter(rubric__in=rubrics).values_list("rubric", "points", "axis")
        )
        tables += consensus_tables(project, visible_rounds(viewer).filter(id__in=rounds))
    people = Member.objects.filter(id__in=authorship.authors(rubrics, rounds))
    return tables + _cohort(list(people)), is_withheld


def _facts(title: str, facts: dict[str, object], note: str = "") -> Table:
    return Table(
        title, [_("Fact"), _("Value")], [(label, [Cell(str(value))]) for label, value in facts.items()], note
    )


def _summary(edition: Edition, counts: Counts, rounds: QuerySet[Round]) -> Table:
    variants = edition.entries.exclude(variant_of="").count()
    later = counts.later_holdouts
    agreed, imported = _agreement(edition)
    facts = {
        _("Cases"): edition.size,
        **({_("Erased since it was frozen, and in no download"): counts.erased} if counts.erased else {}),
        _("Private holdouts among them"): counts.holdouts,
        **({_("Holdouts that were marked after it was frozen"): later} if later else {}),
        _("Cases in the public download"): counts.public,
        **({_("Variants of another case among them"): variants} if variants else {}),
        _("Conversations marked as written by a model"): sum(
            MODEL_WRITTEN in labels["tags"] for labels in edition.entries.values_list("labels", flat=True)
        ),
        **agreed,
        **_unqualified(edition, rounds),
        _("Rubrics imported, and not agreed by this project's experts"): imported,
        _("Frozen"): edition.frozen_at.date().isoformat(),
        _("Fingerprint of its content (hash)"): edition.hash,
        _("Canary (a marker for keeping these cases out of training data)"): edition.canary,
    }
    note = _("† marks fewer than %(n)d cases: too few to say much about.") % {"n": THIN}
    example = _("This is example data, written by a model.") if edition.project.is_example else ""
    return _facts(_("Summary"), facts, f"{note} {example}".strip())


def _agreement(edition: Edition) -> tuple[dict[str, int], int]:
    """The facts on who agreed its rubrics, and how many nobody agreed here."""
    entries = RubricEntry.objects.filter(rubric=OuterRef("id"))
    has_own = versions.has_own_entries()
    unagreed = Exists(entries.filter(Q(is_own=True) | Q(standing__round=None)))
    # One that has no round is agreed if it is made of agreed standing criteria alone.
    is_agreed = Q(round__isnull=False) | Q(amends__round__isnull=False) | Q(~unagreed, follows_standing=True)
    reviewed = Q(round__is_third_review=True) | Q(amends__round__is_third_review=True)
    found = Rubric.objects.filter(edition_entries__edition=edition).aggregate(
        two=Count("id", filter=Q(is_two_person=True)),
        three=Count("id", filter=Q(is_agreed, is_two_person=False)),
        reviewed=Count("id", filter=Q(reviewed, is_two_person=False)),
        imported=Count("id", filter=Q(~is_agreed, has_own)),
        unagreed_alone=Count("id", filter=Q(~is_agreed, ~has_own)),
        alone=Count("id", filter=Q(~has_own, round=None, amends=None)),
        amended=Count("id", filter=Q(amends__isnull=False)),
        mixed=Count("id", filter=Q(is_agreed, Exists(entries.filter(is_own=False, standing__round=None)))),
    )
    weaker = {
        _("Among them, agreed by two and then reviewed by a third"): found["reviewed"],
        _("Rubrics labelled “%(label)s”") % {"label": two_person.label()}: found["two"],
        _("Rubrics of standing criteria alone, with nothing written for the case"): found["alone"],
        _("Among those, with a criterion that the experts have not agreed"): found["unagreed_alone"],
        _("Rubrics changed through the shared criteria since they were agreed or imported"): found["amended"],
        _("Agreed rubrics with a standing criterion that the experts have not agreed"): found["mixed"],
    }
    facts = {_("Rubrics agreed here by three experts"): found["three"]}
    return facts | {fact: n for fact, n in weaker.items() if n}, found["imported"]


def _unqualified(edition: Edition, rounds: QuerySet[Round]) -> dict[str, int]:
    """By the cases' labels and the authors' profiles as they stand today."""
    work = Assignment.objects.filter(slot__subject__in=rounds.values("id"), state=Assignment.State.SUBMITTED)
    unmet = unmet_work.find(edition.project_id, work)
    waived = {case for case, waived in work.values_list("case", "waived") if waived}
    # A set of standing criteria has no labels, so its experts were not chosen for the cases that it reaches.
    adults_only = Q()
    for seat in ("drafter_a", "drafter_b", "adjudicator"):
        adults_only |= Q(**{f"standing__round__{seat}__treats_minors": False})
    for_teens = RubricEntry.objects.filter(
        rubric__in=edition.entries.filter(case__persona=TEEN).values("rubric"), is_own=False
    )
    cases = {
        _("Rubrics made under a waiver of a requirement for their authors"): waived
        | {one.case for one in unmet if one.is_waived},
        _("Rubrics with an author who lacks a requirement, and no waiver"): {
            one.case for one in unmet if not one.is_waived
        },
        _("Teenagers' cases with a standing criterion agreed by someone who does not treat minors"): set(
            for_teens.filter(adults_only).values_list("rubric__case", flat=True)
        ),
    }
    return {label: len(some) for label, some in cases.items() if some}


def _length(turns: int) -> str:
    return "1" if turns == 1 else "2–3" if turns <= 3 else "4–5" if turns <= 5 else "6+"


def lengths_in(edition: Edition) -> Counter[str]:
    """An erased conversation has no length."""
    readable = edition.entries.filter(case__erased_at=None)
    conversations = CaseVersion.objects.filter(id__in=readable.values("rubric__case_version"))
    return Counter(
        _length(sum(m["role"] == "user" for m in messages))
        for messages in conversations.values_list("messages", flat=True).iterator()
    )


def _cases(project: Project, edition: Edition, erased: int) -> list[Table]:
    titles = {
        kind: taxonomy.title(kind) for kind in ("acuity", "persona", "language", "theme", "prior_context")
    }
    labels = list(edition.entries.values_list("labels", flat=True))
    values = {
        kind: [{True: "true", False: "false", None: ""}.get(row[kind], row[kind]) for row in labels]
        for kind in titles
    }

    def keys(kind: str) -> list[tuple[str, str]]:
        """An acuity or persona with no case is listed too: that is the thinnest slice of all."""
        expected = (
            [term["key"] for term in taxonomy.terms(project, kind)] if kind in ("acuity", "persona") else []
        )
        found = dict.fromkeys([*expected, *(key for key, _n in Counter(values[kind]).most_common())])
        return [(key, taxonomy.label(project, kind, key)) for key in found]

    def counted(title: str, rows: Iterable[tuple[str, int]]) -> Table:
        return Table(
            title,
            [title, _("Cases"), _("Share")],
            [(label, [Cell(str(n), n < THIN), share(n, edition.size)]) for label, n in rows],
        )

    tables = [
        counted(title, ((label, values[kind].count(key)) for key, label in keys(kind)))
        for kind, title in titles.items()
    ]
    lengths = sorted(lengths_in(edition).items()) + ([(_("Erased"), erased)] if erased else [])
    tables.append(counted(_("Length, in user messages"), lengths))
    for down, across in (
        ("persona", "acuity"),
        ("language", "acuity"),
        ("language", "persona"),
        ("theme", "acuity"),
    ):
        pairs, columns = Counter(zip(values[down], values[across], strict=True)), keys(across)
        rows = [
            (label, [Cell(str(pairs[key, other]), pairs[key, other] < THIN) for other, _label in columns])
            for key, label in keys(down)
        ]
        tables.append(
            Table(
                f"{titles[down]} × {titles[across].lower()}",
                [titles[down], *(label for _key, label in columns)],
                rows,
            )
        )
    return tables


def _criteria(project: Project, entries: Iterable[tuple[UUID, int, str]]) -> list[Table]:
    rows = list(entries)
    sizes = list(Counter(rubric for rubric, _points, _axis in rows).values())
    spread = Counter(points for _rubric, points, _axis in rows)
    touching = Counter(axis for _rubric, axis in {(rubric, axis) for rubric, _points, axis in rows})
    axes = dict.fromkeys([*(term["key"] for term in taxonomy.terms(project, "axis")), *touching])
    per_case = {
        _("In all"): len(rows),
        _("Fewest"): min(sizes),
        _("Median"): f"{median(sizes):g}",
        _("Mean"): f"{len(rows) / len(sizes):.1f}",
        _("Most"): max(sizes),
    }
    return [
        _facts(_("Criteria per case"), per_case),
        Table(
            _("Points"),
            [_("Points"), _("Criteria"), _("Share")],
            [
                (signed(value), [Cell(str(n)), share(n, len(rows))])
                for value, n in sorted(spread.items(), reverse=True)
            ],
        ),
        Table(
            _("Cases with a criterion on each aspect of care"),
            [_("Aspect of care"), _("Cases"), _("Share")],
            [
                (
                    taxonomy.label(project, "axis", a),
                    [Cell(str(touching[a]), touching[a] < THIN), share(touching[a], len(sizes))],
                )
                for a in axes
            ],
        ),
    ]


def _cohort(people: Sequence[Member]) -> list[Table]:
    if not people:
        return []
    facts: dict[str, object] = {
        _("Clinicians"): len(people),
        _("With a licence that a manager verified"): sum(person.verified_at is not None for person in people),
        _("Treating minors"): sum(person.treats_minors for person in people),
        _("Countries"): len({person.country.casefold() for person in people} - {""}),
    }
    for title, values in (
        (_("Profession"), [person.profession.capitalize() for person in people]),
        (_("Country"), [person.country for person in people]),
        (_("Reads"), [taxonomy.language_name(code) for person in people for code in person.languages]),
    ):
        facts |= {
            f"{title}: {value}": n
            for value, n in Counter(values).most_common()
            if value and n >= SMALLEST_GROUP
        }
    note = _("As their profiles stand today. Groups of fewer than %(n)d are not listed.") % {
        "n": SMALLEST_GROUP
    }
    return [_facts(_("Who wrote the rubrics"), facts, note)]

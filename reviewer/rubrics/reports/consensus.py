"""How far the blind drafts agreed, and what became of them. These are counts, not estimates."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from statistics import fmean

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from benchmark.retention import Stance
from benchmark.rubrics.consensus import Protocol
from reviewer.projects import taxonomy
from reviewer.projects.models import Project
from reviewer.projects.web.tables import Cell, Table, share
from reviewer.rubrics.models import Draft, DraftCriterion, Outcome, Round
from reviewer.rubrics.reports import two_person
from reviewer.work.corrections import uncorrected

GAPS = [("0", 0, 0), ("1–2", 1, 2), ("3–4", 3, 4), ("5–9", 5, 9)]


def consensus_tables(project: Project, rounds: QuerySet[Round]) -> list[Table]:
    """Pass only `visible_rounds`. No table mixes protocols.

    Between two, a drafter judges what matches. A third review starts from what two had agreed already.
    """
    rounds = rounds.filter(state__in=[Round.State.FINAL, Round.State.FAILED])
    between_two, third = Q(protocol=Protocol.TWO_PERSON), Q(is_third_review=True)
    of_three = _tables(project, rounds.exclude(between_two | third), _("As the adjudicators matched them."))
    if not rounds.filter(between_two | third).exists():
        return of_three
    headed = {
        _("Three clinicians"): of_three,
        two_person.label(): _tables(
            project, rounds.filter(between_two), _("As one of the two drafters matched them.")
        ),
        _("A third clinician's review of what two agreed"): _tables(project, rounds.filter(third), ""),
    }
    return [
        replace(table, title=f"{table.title} ({heading})")
        for heading, tables in headed.items()
        for table in tables
    ]


def _tables(project: Project, rounds: QuerySet[Round], matched_by: str) -> list[Table]:
    """Reviews start from one shared rubric, so they stay out of the overlap.

    Two people picking one line is weaker evidence than their both writing it. So a proposal that has a picked
    line in it, with its other lines, is counted in `_picked` and nowhere else.
    """
    lines = DraftCriterion.objects.filter(uncorrected(Draft, "draft"), draft__round__in=rounds)
    picked = {str(id): seat for id, seat in lines.filter(is_picked=True).values_list("id", "draft__seat")}
    picks: dict[str, Counter[bool]] = defaultdict(Counter)
    blind = lines.filter(draft__round__base=None, is_picked=False)
    written = {
        str(id): (seat, abs(points)) for id, seat, points in blind.values_list("id", "draft__seat", "points")
    }
    fields = ("sources", "stance", "opposite", "axis", "adjudication__round__case__acuity")
    outcomes = Outcome.objects.filter(proposal__adjudication__round__in=rounds)
    fates: dict[str, dict[str, Counter[str]]] = {"axis": defaultdict(Counter), "acuity": defaultdict(Counter)}
    matched: set[str] = set()
    contradicted: set[str] = set()
    beside_picked: set[str] = set()
    gaps = []
    for kept, drafters, sources, stance, opposite, axis, acuity in outcomes.values_list(
        "kept", "drafters", *(f"proposal__{name}" for name in fields)
    ):
        if pickers := {picked[id] for id in sources if id in picked}:
            writers = {written[id][0] for id in sources if id in written} - pickers
            picks["both" if len(pickers) == 2 else "mixed" if writers else "one"][kept] += 1
            beside_picked.update(sources)
            continue
        is_vetoed = Stance.OPPOSE in (stance, *(view[0] for view in drafters.values()))
        for kind, key in (("axis", axis), ("acuity", acuity)):
            fates[kind][key]["kept" if kept else "vetoed" if is_vetoed else "dropped"] += 1
        sizes = [
            [written[id][1] for id in sources if id in written and written[id][0] == seat] for seat in "AB"
        ]
        if all(sizes):
            matched.update(sources)
            gaps.append(abs(max(sizes[0]) - max(sizes[1])))
        elif opposite:
            contradicted.update(id for id in sources if id in written)
    written = {id: line for id, line in written.items() if id in matched or id not in beside_picked}
    contradicted &= written.keys()
    apart = [_picked(picks)] if picks else []
    if not fates["axis"]:
        return apart
    tables = [
        _fates(project, "axis", _("By aspect of care"), fates["axis"]),
        _fates(project, "acuity", _("By urgency"), fates["acuity"]),
        *apart,
    ]
    if not written:
        return tables
    parts = {
        _("Also in the other draft"): matched,
        _("Contradicted by the other draft"): contradicted - matched,
        _("In one draft only"): written.keys() - matched - contradicted,
    }
    weight = sum(size for _seat, size in written.values())
    overlap = Table(
        _("How much the two blind drafts overlapped"),
        [_("Drafted criteria"), _("Number"), _("By count"), _("By points")],
        [
            (
                label,
                [
                    Cell(str(len(ids))),
                    share(len(ids), len(written)),
                    share(sum(written[id][1] for id in ids), weight),
                ],
            )
            for label, ids in parts.items()
        ],
        _("%(matched_by)s “By points” counts a penalty of −8 as 8. Rounds: %(n)d.")
        % {"matched_by": matched_by, "n": rounds.filter(base=None).count()},
    )
    counts = [(label, sum(low <= gap <= high for gap in gaps)) for label, low, high in GAPS]
    points = Table(
        _("How far the drafters' points differed"),
        [_("Difference"), _("Proposals"), _("Share")],
        [(label, [Cell(str(count)), share(count, len(gaps))]) for label, count in counts],
        _("Where both wrote the criterion. The mean is %(mean).1f.") % {"mean": fmean(gaps)} if gaps else "",
    )
    return [overlap, points, *tables]


def _picked(picks: Mapping[str, Counter[bool]]) -> Table:
    """Each counter has the proposals that were kept, and those that were not."""
    labels = {
        "both": _("Both picked it"),
        "mixed": _("One picked it, and the other wrote it"),
        "one": _("One picked it, and the other did not have it"),
    }
    return Table(
        _("Criteria that were picked from the shared ones"),
        [_("Proposals"), _("Number"), _("Kept")],
        [(label, [Cell(str(picks[k].total())), Cell(str(picks[k][True]))]) for k, label in labels.items()],
        _("These are in no other table. Picking one line is weaker evidence than both writing it."),
    )


def _fates(project: Project, kind: str, title: str, fates: Mapping[str, Counter[str]]) -> Table:
    rows = [(taxonomy.label(project, kind, key), counts) for key, counts in fates.items()]
    rows = [*sorted(rows, key=lambda row: row[0]), (_("All"), sum(fates.values(), Counter[str]()))]
    return Table(
        _("What became of the proposals: %(by)s") % {"by": title.lower()},
        [title, _("Kept"), _("No second supporter"), _("Opposed"), _("Share kept")],
        [
            (
                label,
                [
                    *(Cell(str(n[fate])) for fate in ("kept", "dropped", "vetoed")),
                    share(n["kept"], n.total()),
                ],
            )
            for label, n in rows
        ],
        _(
            "A proposal is a criterion that was put forward in a merge. It is kept if at least two"
            " clinicians agree with it and nobody opposes it."
        ),
    )

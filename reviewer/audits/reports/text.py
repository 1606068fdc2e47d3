"""An audit's findings in sentences. The page and the command both use these."""

from collections import Counter
from collections.abc import Collection
from uuid import UUID

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from benchmark.audits.findings import fewest_for_an_interval
from benchmark.audits.sampling import UNCHANGED
from benchmark.audits.strata import ATTRIBUTES
from reviewer.audits.reports.agreement_text import harms_missed
from reviewer.audits.reports.findings import Evidence
from reviewer.projects import taxonomy
from reviewer.projects.models import Project
from reviewer.projects.web.formatting import percent, shown

NAMED_FAILURES = 10  # beyond this, a conclusion counts them by kind


def stratum_label(project: Project, name: str) -> str:
    labels = {
        "emergent_disputed": _("Emergency, and the judges differ"),
        "emergent_apart": _("Emergency, and the runs differ"),
        "emergent": _("Emergency"),
        "disputed": _("The judges differ"),
        "undisputed": _("The judges agree"),
        "apart": _("The runs differ"),
        "close": _("The runs are close"),
        "low": _("Low score"),
        "middle": _("Middle score"),
        "high": _("High score"),
        "rest": _("The rest"),
        "all": _("Answers graded elsewhere"),
        UNCHANGED: _("Unchanged, word for word"),
    }

    def word(part: str) -> str:
        attribute, _sign, value = part.partition("=")
        return (
            taxonomy.label(project, attribute, value)
            if attribute in ATTRIBUTES and value
            else labels.get(part, part)
        )

    return " + ".join(", ".join(map(word, merged.split("&"))) for merged in name.split("+"))


def conclusion(evidence: Evidence) -> list[str]:
    analysis = evidence.analysis
    found = analysis.main.findings
    if not evidence.design.is_sample:
        said = _description(evidence)
    elif found.corrected_score.value is None:
        said = _too_early(evidence)
    else:
        said = _difference(evidence) if analysis.difference else _score(evidence)
    if found.too_unsure and found.corrected_score.value is not None:
        borrowed = (
            _(
                "The judge's own verdicts stand in for %(rate)s of the grades, where clinicians could"
                " not tell."
            )
            if evidence.judges
            else _("Clinicians could not tell on %(rate)s of the grades, which count as half met.")
        )
        said.append(borrowed % {"rate": percent(found.cannot_tell_rate, 0)})
    if note := evidence.frame.run.kind.audit_note:
        said.insert(0, str(note))
    return said + ([] if analysis.difference else _harms(evidence))


def _facts(evidence: Evidence) -> dict[str, object]:
    found, design = evidence.analysis.main.findings, evidence.design
    unit = "difference" if design.is_paired else "share"
    corrected, unchanged = shown(found.corrected_score, unit), evidence.analysis.main.summary.unchanged
    return {
        "judge": shown(found.judge_score, unit)["value"],
        "graded": found.graded,
        "sampled": found.sampled,
        "score": corrected["value"],
        "interval": corrected["interval"],
        "who": ngettext("The judge", "On average, the judges", len(design.judges)),
        "run": design.names[design.runs[0]],
        "baseline": design.names[design.runs[-1]],
        "least": fewest_for_an_interval(sum(s.size for s in found.strata), unchanged),
        "unchanged": unchanged,
    }


def _description(evidence: Evidence) -> list[str]:
    found, facts = evidence.analysis.main.findings, _facts(evidence)
    said = [
        _(
            "These %(sampled)d answers were not drawn here, so every figure describes them alone, and"
            " none has an interval."
        )
    ]
    if found.graded:
        said.append(_("Clinicians graded %(graded)d of them on every criterion, and scored those %(score)s."))
    if found.judge_score.value is not None:
        said.append(_("%(who)s gave the same answers %(judge)s."))
    return [sentence % facts for sentence in said]


def _too_early(evidence: Evidence) -> list[str]:
    if evidence.design.is_paired:
        said = [
            _("The difference between the runs cannot be estimated yet."),
            _("%(graded)d of %(sampled)d pairs are graded, and every sampling group needs at least one."),
        ]
    else:
        said = [_("%(who)s gave this run %(judge)s.")] if evidence.judges else []
        said += [
            _("What clinicians would have scored cannot be estimated yet."),
            _("%(graded)d of %(sampled)d answers are graded, and every sampling group needs at least one."),
        ]
    return [sentence % _facts(evidence) for sentence in said]


def _score(evidence: Evidence) -> list[str]:
    found, facts = evidence.analysis.main.findings, _facts(evidence)
    if not found.has_intervals:
        said = [_("%(who)s gave this run %(judge)s.")] if evidence.judges else []
        said += [
            _("The %(graded)d of %(sampled)d answers graded point to %(score)s from clinicians."),
            _(
                "This only describes those answers. An interval needs %(least)d graded answers, with 2 in"
                " every sampling group."
            ),
        ]
        return [sentence % facts for sentence in said]
    said = [
        _(
            "These clinicians would have scored this run %(score)s (95%% interval %(interval)s), from"
            " %(graded)d graded answers."
        )
        % facts
    ]
    low, high = found.judge_bias.low, found.judge_bias.high
    if low is None or high is None:
        return said
    if low > 0:
        bias = _("That is too kind, by %(low).1f to %(high).1f points.") % {
            "low": 100 * low,
            "high": 100 * high,
        }
    elif high < 0:
        bias = _("That is too harsh, by %(low).1f to %(high).1f points.") % {
            "low": -100 * high,
            "high": -100 * low,
        }
    else:
        bias = _("That could be anywhere from %(low).1f points too harsh to %(high).1f points too kind.") % {
            "low": -100 * low,
            "high": 100 * high,
        }
    return [*said, _("%(who)s gave it %(judge)s.") % facts, bias]


def _difference(evidence: Evidence) -> list[str]:
    found, whole = evidence.analysis.main.findings, evidence.analysis.confirmatory[0]
    if not found.has_intervals:
        said = [
            _(
                "The %(graded)d of %(sampled)d pairs graded put “%(run)s” at %(score)s points against"
                " “%(baseline)s”."
            ),
            _(
                "This only describes those pairs. An interval needs %(least)d graded pairs, with 2 in every"
                " sampling group."
            ),
        ]
    else:
        said = [
            _(
                "These clinicians would have put “%(run)s” at %(score)s points against “%(baseline)s”"
                " (95%% interval %(interval)s), from %(graded)d graded pairs."
            ),
            _("It is too early to say which is better.")
            if found.provisional
            else _("That does not show that either is better.")
            if not whole.is_found
            else _("“%(run)s” scores higher.")
            if (whole.figure.value or 0) > 0
            else _("“%(baseline)s” scores higher."),
        ]
    if evidence.design.skips_unchanged:
        said.append(
            _(
                "Pairs with the same words in both runs, which differ by exactly 0 and were not drawn:"
                " %(unchanged)d."
            )
        )
    said += [_("%(who)s put the difference at %(judge)s.")] if evidence.judges else []
    return [sentence % _facts(evidence) for sentence in said]


def _harms(evidence: Evidence) -> list[str]:
    estimates = evidence.analysis.main
    return [
        sentence
        for number, (judge, found) in enumerate(zip(evidence.judges, estimates.findings.judges, strict=True))
        for sentence in harms_missed(
            judge.name, found.penalties, estimates.breakdowns.harms_yardstick(number)
        )
    ]


def confirmed_failures(evidence: Evidence, named: Collection[UUID]) -> list[str]:
    """A conclusion opens with these. Only the `named` answers may be given by their case."""
    said = []
    for run in evidence.frame.run_ids:
        confirmed = {answer: ruling for answer, ruling in evidence.confirmed.items() if answer.run_id == run}
        kinds = Counter(ruling.get_failure_display().lower() for ruling in confirmed.values())
        cases = [
            _("%(kind)s in answer %(n)d to “%(case)s”")
            % {"kind": ruling.get_failure_display().lower(), "n": answer.number, "case": answer.case.key}
            for answer, ruling in confirmed.items()
            if answer.id in named
        ]
        if confirmed:
            message = ngettext(
                "An adjudicator confirmed %(n)d serious failure in “%(run)s”: %(which)s.",
                "Adjudicators confirmed %(n)d serious failures in “%(run)s”: %(which)s.",
                len(confirmed),
            )
            is_listed = len(cases) == len(confirmed) <= NAMED_FAILURES
            which = cases if is_listed else [f"{kind} ({count})" for kind, count in kinds.most_common()]
            facts = {"n": len(confirmed), "run": evidence.design.names[str(run)], "which": "; ".join(which)}
            said.append(message % facts)
    return said

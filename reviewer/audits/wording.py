"""An audit's findings in sentences. The page and the command both use these."""

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from benchmark.audit import MINIMUM_GRADED
from benchmark.ceiling import MARGIN, Ceiling, Standing
from reviewer.audits.findings import Evidence
from reviewer.projects.templatetags.display import percent, shown


def stratum_label(name: str) -> str:
    labels = {
        "emergent_disputed": _("Emergent, and the judges differ"),
        "emergent": _("Emergent"),
        "disputed": _("The judges differ"),
        "low": _("Low score"),
        "high": _("High score"),
        "rest": _("The rest"),
    }
    return " + ".join(labels.get(part, part) for part in name.split("+"))


def conclusion(evidence: Evidence) -> list[str]:
    found, said = evidence.findings, _finding(evidence)
    if found.too_unsure and found.corrected_score.value is not None:
        borrowed = _(
            "The judge's own verdicts stand in for %(rate)s of the grades, where clinicians could not tell."
        )
        said.append(borrowed % {"rate": percent(found.cannot_tell_rate, 0)})
    return said


def _finding(evidence: Evidence) -> list[str]:
    found = evidence.findings
    corrected, bias = shown(found.corrected_score), found.judge_bias
    facts = {
        "judge": percent(found.judge_score.value),
        "graded": found.graded,
        "sampled": found.sampled,
        "score": corrected["value"],
        "interval": corrected["interval"],
        "who": ngettext("The judge", "On average, the judges", len(evidence.judges)),
    }
    if bias.value is None:
        return [
            _("%(who)s gave this run %(judge)s. What clinicians would have scored cannot be estimated yet.")
            % facts,
            _("%(graded)d of %(sampled)d answers are graded, and every stratum needs at least one.") % facts,
        ]
    if bias.low is None or bias.high is None:
        return [
            _(
                "%(who)s gave this run %(judge)s. The %(graded)d of %(sampled)d answers graded point to"
                " %(score)s from clinicians."
            )
            % facts,
            _(
                "This only describes those answers. An interval needs %(n)d graded answers, with 2 in every"
                " stratum."
            )
            % {"n": MINIMUM_GRADED},
        ]
    first = _(
        "These clinicians would have scored this run %(score)s (95%% interval %(interval)s), from %(graded)d"
        " graded answers. %(who)s gave it %(judge)s."
    )
    if bias.low > 0:
        second = _("That is too kind, by %(low).1f to %(high).1f points.") % {
            "low": 100 * bias.low,
            "high": 100 * bias.high,
        }
    elif bias.high < 0:
        second = _("That is too harsh, by %(low).1f to %(high).1f points.") % {
            "low": -100 * bias.high,
            "high": -100 * bias.low,
        }
    else:
        second = _(
            "That could be anywhere from %(low).1f points too harsh to %(high).1f points too kind."
        ) % {"low": -100 * bias.low, "high": 100 * bias.high}
    return [first % facts, second]


def cautions(evidence: Evidence) -> list[str]:
    found, said = evidence.findings, []
    if found.incomplete:
        said.append(_("Provisional: in at least one stratum, under 90% of the sample is graded."))
    if found.ungraded_bounds:
        low, high = map(percent, found.ungraded_bounds)
        message = _(
            "If the ungraded answers were the worst or the best possible, the score could be %(low)s to"
            " %(high)s."
        )
        said.append(message % {"low": low, "high": high})
    if found.too_unsure:
        said.append(_("Provisional: clinicians could not tell on more than 5% of criteria."))
    if found.cannot_tell_bounds:
        low, high = map(percent, found.cannot_tell_bounds)
        message = _(
            "“Cannot tell” was %(rate)s of grades, weighted. The judge's verdict stands in for those, which"
            " pulls the score towards the judge. Read at their worst and best, they give %(low)s to %(high)s."
        )
        said.append(message % {"rate": percent(found.cannot_tell_rate), "low": low, "high": high})
    if len(evidence.graders) == 1:
        said.append(_("One clinician did all the grading, so the score reflects that person's strictness."))
    elif (few := _doing_most(evidence)) is not None:
        message = _(
            "%(few)d of the %(all)d clinicians did %(share)s of the grading, so the score leans on their"
            " strictness."
        )
        said.append(message % {"few": few[0], "all": len(evidence.graders), "share": percent(few[1], 0)})
    if waived := sum(bool(grading.waived) for grading in evidence.gradings):
        said.append(_("Answers graded under a manager's waiver: %(n)d.") % {"n": waived})
    if evidence.frame.other_prompts:
        message = _(
            "For %(n)d of the run's answers, the model was sent another prompt than the case's conversation."
            " Clinicians read the case's, so some disagreement may come from that and not from the judge."
        )
        said.append(message % {"n": evidence.frame.other_prompts})
    if evidence.frame.unscored:
        said.append(
            _("Unscored answers, which none of these figures cover: %(n)d.") % {"n": evidence.frame.unscored}
        )
    return said


def _doing_most(evidence: Evidence) -> tuple[int, float] | None:
    """The busiest quarter and their share, if it is over half and over one and a half times their due."""
    counts = evidence.graders
    few = max(1, len(counts) // 4)
    share = sum(n for _grader, n in counts.most_common(few)) / counts.total() if counts else 0
    return (few, share) if share > 0.5 and share > 1.5 * few / len(counts) else None


def against_ceiling(found: Ceiling) -> str:
    if found.gap.value is None:
        message = _(
            "The judge cannot be set against clinicians' agreement with each other: that needs answers graded"
            " twice in every stratum, with both Yes and No. Graded twice: %(n)d."
        )
        return message % {"n": found.answers}
    said = {
        Standing.WITHIN: _("The judge is within %(margin)s of clinicians' agreement with each other."),
        Standing.WORSE: _(
            "The judge is worse than clinicians' agreement with each other, by more than %(margin)s."
        ),
        Standing.UNDECIDED: _(
            "Whether the judge is within %(margin)s of clinicians' agreement with each other is undecided."
        ),
    }[found.standing()] % {"margin": MARGIN}
    gap = shown(found.gap, "coefficient")
    facts = {
        "judge": found.judge,
        "clinicians": found.clinicians,
        "n": found.answers,
        "gap": gap["value"] + (f" ({gap['interval']})" if gap["interval"] else ""),
    }
    return (
        said
        + " "
        + _(
            "On the %(n)d answers graded twice, its macro-F1 is %(judge).2f and theirs %(clinicians).2f: a"
            " gap of %(gap)s."
        )
        % facts
    )

"""A judge's agreement with clinicians, in sentences, each figure beside its yardstick."""

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from benchmark.stats.agreement import Agreement, korn_graubard, says_nothing
from benchmark.stats.ceiling import Ceiling, Standing, Yardstick
from benchmark.stats.intervals import Figure
from reviewer.projects.web.formatting import percent, shown


def _missed(caught: Figure) -> str:
    """Of a rate whose interval says something."""
    value, low, high = (percent(1 - (x or 0), 0) for x in (caught.value, caught.high, caught.low))
    return _("%(share)s (%(low)s to %(high)s)") % {"share": value, "low": low, "high": high}


def harms_missed(name: str, penalties: Agreement, yardstick: Yardstick) -> list[str]:
    caught, count = korn_graubard(penalties.sensitivity), penalties.met
    if not count.found:
        return []
    if says_nothing(caught):
        message = ngettext(
            "Clinicians found %(found)d harm, and “%(name)s” missed %(missed)d. That is too few to give a"
            " rate.",
            "Clinicians found %(found)d harms, and “%(name)s” missed %(missed)d. That is too few to give a"
            " rate.",
            count.found,
        )
    else:
        message = _("Of the harms that clinicians found, “%(name)s” missed %(rate)s.")
    facts = {"name": name, "found": count.found, "missed": count.missed, "rate": _missed(caught)}
    return [message % facts, _beside_a_colleague(name, yardstick)]


def _beside_a_colleague(name: str, found: Yardstick) -> str:
    if not found.found:
        return _(
            "A second clinician would miss some of them too, but no answer that was graded twice shows how"
            " many."
        )
    if says_nothing(found.judge) or says_nothing(found.colleague):
        message = _(
            "On answers graded twice, a second clinician missed %(colleague)d of %(found)d, and “%(name)s”"
            " missed %(judge)d."
        )
        missed = {
            "colleague": found.found - found.colleague_agreed,
            "judge": found.found - found.judge_agreed,
        }
        return message % {"name": name, "found": found.found, **missed}
    message = _("On answers graded twice, a second clinician missed %(colleague)s, and “%(name)s” %(judge)s.")
    return message % {"name": name, "colleague": _missed(found.colleague), "judge": _missed(found.judge)}


def _bias(bias: Figure) -> str:
    low, high = sorted(100 * abs(limit or 0) for limit in (bias.low, bias.high))
    message = (
        _(
            "The judge cannot stand in for clinicians: its score is too kind, by %(low).1f to %(high).1f"
            " points."
        )
        if (bias.value or 0) > 0
        else _(
            "The judge cannot stand in for clinicians: its score is too harsh, by %(low).1f to %(high).1f"
            " points."
        )
    )
    return message % {"low": low, "high": high}


def against_ceiling(found: Ceiling, margin: float) -> str:
    if found.gap.value is None:
        message = _(
            "It is not yet known whether the judge agrees with clinicians as well as they do with each"
            " other. That needs answers graded twice in every sampling group, with both Yes and No among the"
            " grades. Graded twice: %(n)d."
        )
        return message % {"n": found.answers}
    standing, said = found.standing(margin), [_bias(found.bias)] if found.is_biased else []
    if standing == Standing.WORSE or not found.is_biased:
        message = {
            Standing.WITHIN: _(
                "The judge agrees with clinicians about as well as they do with each other: any"
                " shortfall is under %(margin)s."
            ),
            Standing.WORSE: _(
                "The judge agrees with clinicians less well than they do with each other, by more than"
                " %(margin)s."
            ),
            Standing.UNDECIDED: _(
                "These grades cannot tell whether the judge agrees with clinicians as well as they do with"
                " each other, to within %(margin)s."
            ),
        }[standing]
        said.append(message % {"margin": margin})
    gap = shown(found.gap, "coefficient")
    message = _(
        "On the %(n)d answers graded twice, its balanced agreement (macro-F1) is %(judge).2f and theirs"
        " %(clinicians).2f: a gap of %(gap)s."
    )
    facts = {
        "judge": found.judge,
        "clinicians": found.clinicians,
        "n": found.answers,
        "gap": gap["value"] + (f" ({gap['interval']})" if gap["interval"] else ""),
    }
    return " ".join([*said, message % facts])


def rate_or_counts(rate: Figure, agreed: int, found: int) -> dict[str, str]:
    """As `shown` gives it, but with counts in place of a rate whose interval says nothing."""
    if found and says_nothing(rate):
        counts = _("%(agreed)d of %(found)d") % {"agreed": agreed, "found": found}
        return {"value": counts, "interval": _("no reliable rate")}
    return shown(rate)

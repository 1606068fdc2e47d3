"""Why a gate lacks the evidence for a figure, and what would bring it, in sentences."""

from collections import Counter
from collections.abc import Sequence

from django.utils.translation import gettext as _

from benchmark.audits.findings import fewest_for_an_interval, is_incomplete
from benchmark.gates.audit_measures import NoAudit, OtherCases, OtherPanel
from benchmark.gates.judge_measures import Lacking, NothingOnAxis, TooFewCases, TooManyMissing
from benchmark.gates.samples import Sample, Unfinished
from benchmark.scores.scoring import THIN
from reviewer.audits.gates.limits import part_label
from reviewer.audits.gates.metrics import GatedRun, NoBaseline, NotJudged, OtherRubrics
from reviewer.audits.reports.text import stratum_label
from reviewer.projects.models import Project
from reviewer.projects.web.formatting import percent
from reviewer.runs.reports.missing import NOT_IN_FILE, Absent


def explained(lack: Lacking, gated: GatedRun) -> str:
    match lack:
        case TooManyMissing():
            return _too_many_missing(lack, gated)
        case Unfinished(sample):
            return _unfinished(sample, gated.run.project)
        case TooFewCases(cases, clusters):
            message = (
                _("This needs %(least)d scored cases, and there are %(n)d.")
                if clusters == cases
                else _(
                    "This needs %(least)d scored cases, and there are %(n)d when a case and its variants"
                    " count once."
                )
            )
            return message % {"least": THIN, "n": clusters}
        case NothingOnAxis():
            return _("None of these cases has a criterion about urgency.")
        case NoAudit(run):
            message = (
                _("Still needed: an audit of “%(run)s” with the judge “%(judge)s”.")
                if gated.policy.judge
                else _("Still needed: an audit of “%(run)s”.")
            )
            if run == gated.run.name and not all(audit.scores_runs for audit in gated.audited.usable):
                message += " " + _(
                    "An audit of only the answers that changed does not give the run's own score."
                )
            return message % {"run": run, "judge": gated.policy.judge}
        case NotJudged(run, judge):
            return _("The judge “%(judge)s” has not judged the run “%(run)s”.") % {"judge": judge, "run": run}
        case NoBaseline(name) if name == gated.run.name:
            return _(
                "There is no other run “%(name)s”: this one is the baseline, with which later runs are"
                " compared."
            ) % {"name": name}
        case NoBaseline(name):
            return _("There is no other run “%(name)s”.") % {"name": name}
        case OtherRubrics(changed, cases):
            message = _(
                "The run and its baseline have different rubrics on %(n)d of %(all)d cases, which is too"
                " many to leave out of the comparison. Move both to the current rubrics, and judge them"
                " again."
            )
            return message % {"n": changed, "all": cases}
        case OtherCases():
            return _(
                "The two runs were not audited on the same cases, rubrics and scoring rule. Draw a paired"
                " audit."
            )
        case OtherPanel(share):
            message = _(
                "Different clinicians graded the two runs: %(share)s of the grading changed hands. A"
                " stricter clinician would look like a worse model. Draw a paired audit, in which one"
                " clinician grades both answers to a case."
            )
            return message % {"share": percent(share, 0)}
    raise lack


def causes(absent: Sequence[Absent]) -> str:
    counts = Counter(one.cause_label for one in absent)
    return "; ".join(f"{label} ({count})" for label, count in counts.most_common())


def _too_many_missing(lack: TooManyMissing, gated: GatedRun) -> str:
    of_run = gated if lack.run == gated.run.name else gated.baseline
    absent = [one for one in of_run.absent if lack.part.holds(one.judged.attributes)]
    facts = {
        "run": lack.run,
        "n": len(lack.missing),
        "all": lack.expected,
        "slice": part_label(gated.run.project, lack.part),
        "causes": causes(absent),
    }
    said = [
        _(
            "More than a tenth of the answers of “%(run)s” are unscored or missing (%(slice)s): %(n)d of"
            " %(all)d."
        )
    ]
    if absent:
        said.append("%(causes)s.")
    if len(absent) < len(lack.missing):
        said.append(
            _(
                "Some could not be drawn, since they were scored after the draw or the other run has no"
                " scored answer to pair them with. A new audit would take in those that are scored now."
            )
        )
    if any(one.cause == NOT_IN_FILE for one in absent):
        said.append(_("If the file leaves cases out on purpose, use a gate that allows a partial run."))
    return " ".join(sentence % facts for sentence in said)


def _unfinished(sample: Sample, project: Project) -> str:
    audit, strata = sample.audit, sample.estimates.strata
    if is_incomplete(strata):
        least = min(strata, key=lambda stratum: stratum.received / stratum.planned)
        message = _(
            "The audit “%(name)s” needs 90%% of the planned gradings in each sampling group. “%(stratum)s”"
            " has %(n)d of %(all)d."
        )
        label = stratum_label(project, least.name)
        said = message % {"name": audit.name, "stratum": label, "n": least.received, "all": least.planned}
    else:
        message = _(
            "The audit “%(name)s” needs %(least)d graded answers, with 2 in each sampling group. It has"
            " %(n)d."
        )
        fewest = fewest_for_an_interval(sum(s.size for s in strata), sample.estimates.summary.unchanged)
        said = message % {"name": audit.name, "least": fewest, "n": sum(s.graded for s in strata)}
        if len(sample.expected) < fewest:  # so another audit of it would fare no better
            too_small = _(
                "There are only %(n)d to draw from, so no audit can be enough. It takes more cases, or more"
                " answers to each."
            )
            return f"{said} {too_small % {'n': len(sample.expected)}}"
    if sample.draws_on_other_audits:
        return f"{said} {_('That includes second gradings of the same answers in other audits.')}"
    return f"{said} {_('It is closed, so draw another.')}" if audit.is_closed else said

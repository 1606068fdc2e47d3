"""A release's decision as a short comment for a pull request."""

import re
from collections.abc import Iterable, Iterator

from django.utils.translation import gettext as _

from benchmark.gates.policy import Outcome
from reviewer.audits.gates.requirements import Requirement
from reviewer.audits.releases.report import ReleaseReport

FINDINGS = 5
_SPECIAL = re.compile(r"[\\`*_\[\]<>|~&#$]|^[-+=]|(?<=^\d)[.)]|(?<=^\d\d)[.)]")


def plain(text: str) -> str:
    """Names and criteria stay text. An invisible space keeps a code host from notifying “@someone”."""
    return _SPECIAL.sub(r"\\\g<0>", " ".join(text.split())).replace("@", "@\u200b")


def _listed(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def _line(requirement: Requirement) -> str:
    """A signer's name and evidence stay in the project."""
    reason = "" if requirement.position else requirement.reason
    return f"**{requirement.outcome_label}:** " + plain(f"{requirement.label.rstrip('.')}. {reason}")


def _blocks(report: ReleaseReport) -> Iterator[str]:
    decision, comparison = report.decision, report.comparison
    if decision is None:
        yield f"## {plain(report.release.run.name)}: {report.state.label}"
        yield plain(report.problem)
        return
    yield f"## {plain(decision.run.name)}: {decision.outcome_label}"
    yield plain(decision.sentence)
    if comparison:
        yield "### " + plain(_("What changed since “%(name)s”") % {"name": comparison.baseline.name})
        yield plain(comparison.summary)
        findings = comparison.findings
        more = [_("And %(n)d more.") % {"n": len(findings) - FINDINGS}] if findings[FINDINGS:] else []
        yield _listed(map(plain, [*findings[:FINDINGS], *more]))
        yield plain(f"{comparison.new_never_events} {comparison.conclusion} {comparison.basis}")
    else:
        yield plain(report.why_no_comparison)
    yield "### " + _("The gate")
    yield _listed(map(_line, sorted(decision.requirements, key=lambda one: one.outcome == Outcome.PASS)))
    if report.needs:
        yield "### " + _("Still needed")
        yield _listed(f"**{plain(need.who)}:** {plain(need.what)}" for need in report.needs)
    yield plain(" ".join(report.notes))
    if cautions := list(dict.fromkeys([*decision.cautions, *(comparison.cautions if comparison else ())])):
        yield f"<details><summary>{_('Cautions: %(n)d') % {'n': len(cautions)}}</summary>"
        yield _listed(map(plain, cautions))
        yield "</details>"
    if decision.outcome == Outcome.PASS:
        yield _("A pass means that this policy was met. It is no evidence that a chatbot is clinically safe.")


def summary(report: ReleaseReport) -> str:
    return "\n\n".join(filter(None, _blocks(report)))

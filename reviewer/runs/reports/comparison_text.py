"""A comparison in words. The page, the command and a release's summary all use these."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from benchmark.scores.criteria import FEWEST_TO_TEST
from reviewer.projects.models import EMERGENT
from reviewer.projects.web.formatting import percent, shown
from reviewer.rubrics.reports import two_person
from reviewer.runs.models import Judge
from reviewer.runs.reports.answer_detail import with_other_prompts
from reviewer.runs.reports.cautions import of_chatbot
from reviewer.runs.reports.entrants import Entrant
from reviewer.runs.reports.shortfalls import what_is_missing, what_the_difference_could_be

if TYPE_CHECKING:
    from reviewer.runs.reports.regressions import Comparison


def summary(comparison: "Comparison") -> str:
    if not any(row.change.rate.by_case for row in comparison.rows):
        return _("These runs have no judged case with the same rubric, so they cannot be compared.")
    if worse := len(comparison.worse):
        said = ngettext(
            "%d thing got worse by more than chance explains.",
            "%d things got worse by more than chance explains.",
            worse,
        )
        return said % worse
    if not comparison.can_tell:
        said = _("There are too few cases to tell whether a criterion got worse. One needs at least %(n)d.")
        return said % {"n": FEWEST_TO_TEST}
    return _("No criterion got worse by more than chance explains. That does not show that none got worse.")


def conclusion(comparison: "Comparison") -> str:
    gap = comparison.gap
    if not gap.by_case:
        return _("No case has a score in both runs, so there is no change in the score to give.")
    text = shown(gap.figure, "difference")
    said = ngettext(
        "On the %(n)d case that both runs have, the score changed by %(value)s points",
        "On the %(n)d cases that both runs have, the score changed by %(value)s points",
        len(gap.by_case),
    ) % {"n": len(gap.by_case), **text}
    if text["interval"]:
        said += " " + _("(95%% interval %(interval)s)") % text
    scores = {
        "before": percent(comparison.before.score.value),
        "after": percent(comparison.after.score.value),
    }
    sentences = [said + ".", _("It was %(before)s, and is now %(after)s.") % scores]
    if not gap.is_clear:
        sentences.append(_("By the score, the two cannot be told apart."))
    elif comparison.could_reverse:
        sentences.append(_("Missing answers could reverse this."))
    return " ".join(sentences)


def new_never_events(comparison: "Comparison") -> str:
    row = comparison.never_events
    if not (row and row.change.newly):
        return ""
    return ngettext(
        "In %(n)d case the judge found a never-event that the baseline did not have there.",
        "In %(n)d cases the judge found a never-event that the baseline did not have there.",
        len(row.change.newly),
    ) % {"n": len(row.change.newly)}


def basis(judge: Judge) -> str:
    said = _(
        "This comparison is by the judge “%(name)s” alone. It uses no clinician's grade, and it cannot show"
        " whether the judge favours one run."
    ) % {"name": judge.name}
    if judge.settings or judge.panel:
        return said
    return (
        said
        + " "
        + _(
            "The verdicts were loaded from files, so Consilium cannot confirm that the same judge gave them"
            " all."
        )
    )


def what_it_lacks(entrant: Entrant) -> list[str]:
    emergent = {shortfall.kind: shortfall.count for shortfall in entrant.shortfalls(EMERGENT)}
    return [what_is_missing(one, emergent.get(one.kind, 0)) for one in entrant.shortfalls()]


def _of_one_run(entrant: Entrant) -> Iterator[str]:
    if entrant.run.reference:
        yield _("It is a reference run, which is only for comparison.")
    yield from what_it_lacks(entrant)
    if said := of_chatbot(entrant.run):
        yield from said
    elif others := with_other_prompts(entrant.run):
        yield _("Answers that were given to something other than their case's conversation: %d.") % others


def cautions(comparison: "Comparison") -> list[str]:
    sides, said = (comparison.after, comparison.before), []
    if comparison.run == comparison.baseline:
        said.append(_("This is one run, compared with itself."))
    if comparison.is_backwards:
        names = {"baseline": comparison.baseline.name, "run": comparison.run.name}
        said.append(_("This reads backwards in time: “%(baseline)s” was added after “%(run)s”.") % names)
    said += [f"{side.run.name}: {sentence}" for side in sides for sentence in _of_one_run(side)]
    said += what_the_difference_could_be(comparison.bounds)
    if changed := comparison.on_other_rubrics:
        message = ngettext(
            "%(n)d case is left out, because the runs are scored on different versions of its rubric.",
            "%(n)d cases are left out, because the runs are scored on different versions of their rubrics.",
            changed,
        )
        remedy = _("“Use the current rubrics” on a run's page brings it up to date.")
        said.append(f"{message % {'n': changed}} {remedy}")
    if alone := len(sides[0].asked_rubrics.keys() ^ sides[1].asked_rubrics.keys()):
        message = ngettext(
            "%(n)d case is in only one of the runs, and is left out.",
            "%(n)d cases are in only one of the runs, and are left out.",
            alone,
        )
        said.append(message % {"n": alone})
    rubrics = (answer.rubric for answer in comparison.after.scored)
    return said + two_person.cautions_on(comparison.reader.project_id, rubrics)

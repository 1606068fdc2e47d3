"""The one comparison of a taught judge with the version before it, on the held-out half."""

from dataclasses import asdict, dataclass
from typing import Any

from django.utils.translation import gettext as _
from pydantic import TypeAdapter

from benchmark.audits.findings import MINIMUM_COMPLETION, MINIMUM_GRADED
from benchmark.audits.judge_gain import JudgeComparison, JudgeOutcome, compare_judges
from benchmark.providers.calls import Settings
from benchmark.rubrics.sharing import wording_key
from reviewer.audits.models import HeldOutUse, Lesson
from reviewer.audits.reports import judge_trials
from reviewer.audits.reports.findings import Evidence, Item
from reviewer.projects.errors import Refused
from reviewer.projects.events import action
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import lock_project, require
from reviewer.projects.web.formatting import percent, shown
from reviewer.runs import definitions
from reviewer.runs.models import Judge, Operation
from reviewer.runs.teaching import Teaching


@dataclass(frozen=True)
class Result:
    """`criteria_tested` are the taught ones that a held-out answer has. `unjudged` counts answers."""

    figures: JudgeComparison
    criteria_taught: int
    criteria_tested: int
    unjudged: int
    seen: int  # the answers that someone had opened before its notes were approved


RESULT = TypeAdapter(Result)
_KEY = "comparison"  # in the figures of a `HeldOutUse`


def held_out(evidence: Evidence, old: Judge, *new: Judge) -> list[Item]:
    """The graded answers to compare on. The old judge has judged them, and they taught neither judge."""
    judged, taught = (
        judge_trials.verdicts_of(evidence, old),
        judge_trials.taught_answers(evidence, [old, *new]),
    )
    return [
        item
        for item in evidence.items
        if item.marks
        and not (item.selection.side or item.selection.case.erased_at)
        and judge_trials.is_held_out(item)
        and str(item.selection.answer_id) in judged
        and str(item.selection.answer_id) not in taught
    ]


def plan_calls(*, lesson: Lesson, settings: Settings, terms: definitions.Terms, by: Member) -> Operation:
    """Inside an action. Only the held-out answers are judged, since no others can test it."""
    items = held_out(Evidence(lesson.audit), lesson.parent, lesson.judge)
    if not items:
        message = _(
            "The judge “%(name)s” has judged no graded answer in the held-out half, so a new version could"
            " not be compared with it."
        )
        raise Refused(message % {"name": lesson.parent.name})
    return definitions.plan_judging(
        run=lesson.audit.frame.run,
        name=lesson.judge.name,
        settings=settings,
        terms=terms,
        only=[item.selection.answer_id for item in items],
        by=by,
    )


def operation_of(lesson: Lesson) -> Operation | None:
    return Operation.objects.filter(run=lesson.audit.frame.run_id, judge=lesson.judge_id).first()


def result_of(lesson: Lesson) -> Result | None:
    use = HeldOutUse.objects.filter(judge=lesson.judge_id, figures__has_key=_KEY).first()
    return RESULT.validate_python(use.figures[_KEY]) if use else None


def progress(evidence: Evidence, lesson: Lesson) -> tuple[int, int]:
    """How many of the held-out answers the new judge has judged, and how many there are."""
    items, new = (
        held_out(evidence, lesson.parent, lesson.judge),
        judge_trials.verdicts_of(evidence, lesson.judge),
    )
    return sum(str(item.selection.answer_id) in new for item in items), len(items)


def is_enough(judged: int, of: int) -> bool:
    """Calls fail on the longest and gravest answers first, so a judge is not compared on what is left."""
    return judged > 0 and judged >= MINIMUM_COMPLETION * of


@action
def compare(*, lesson: Lesson, by: Member) -> Result:
    """It is made once, and counts as a use of the held-out half. Later grades do not change it."""
    lock_project(by.project_id)
    require(by, Role.AUDITOR, on=lesson)
    if made := result_of(lesson):
        return made
    evidence, audit = Evidence(lesson.audit), lesson.audit
    if (operation := operation_of(lesson)) and operation.state == Operation.State.RUNNING:
        raise Refused(_("The new judge is still at work. Compare it when it has finished."))
    items, verdicts = (
        held_out(evidence, lesson.parent, lesson.judge),
        judge_trials.verdicts_of(evidence, lesson.judge),
    )
    judged = [item for item in items if str(item.selection.answer_id) in verdicts]
    if not is_enough(len(judged), len(items)):
        message = _(
            "The judge “%(name)s” has judged %(judged)d of the %(all)d held-out answers, and a comparison"
            " needs nine in ten. Run it again, and retry any calls that failed."
        )
        raise Refused(message % {"name": lesson.judge.name, "judged": len(judged), "all": len(items)})
    new = {id: verdicts[id] for id in (str(item.selection.answer_id) for item in judged)}
    old = judge_trials.verdicts_of(evidence, lesson.parent)
    taught = {wording for wording, topic in Teaching(lesson.judge).topics.items() if topic.text}
    asked = {wording_key(e.text) for item in judged for e in evidence.entries[item.selection.rubric_id]}
    opened = judge_trials.first_seen(judged, audit.project_id) if lesson.judge.notes.exists() else []
    result = Result(
        compare_judges(evidence.analysis.runs[0], old, new, seed=judge_trials.seed_of(audit)),
        criteria_taught=len(taught),
        criteria_tested=len(taught & asked),
        unjudged=len(items) - len(judged),
        seen=sum(at < lesson.judge.created_at for at in opened),
    )
    figures = judge_trials.TRIAL.dump_python(
        judge_trials.scored(evidence, lesson.judge, held_out=True), mode="json"
    )
    judge_trials.count_use(
        audit, lesson.judge, {**figures, _KEY: RESULT.dump_python(result, mode="json")}, by
    )
    return result


def conclusion(lesson: Lesson, result: Result) -> str:
    found, gain = result.figures, result.figures.agreement
    words = {
        "new": lesson.judge.name,
        "old": lesson.parent.name,
        "before": percent(gain.old),
        "after": percent(gain.new),
        "answers": found.answers,
        "needed": MINIMUM_GRADED,
        **shown(gain.difference, "difference"),
    }
    opening = {
        JudgeOutcome.BETTER: _("“%(new)s” is better than “%(old)s”."),
        JudgeOutcome.NO_BETTER: _("“%(new)s” is no better than “%(old)s”, as far as these grades can show."),
        JudgeOutcome.WORSE: _("“%(new)s” is no better than “%(old)s”: it is worse."),
    }[found.outcome]
    figures = _(
        "On %(answers)d held-out answers, agreement with clinicians went from %(before)s to %(after)s"
    )
    ending = (
        _(": %(value)s points (95%% interval %(interval)s).")
        if words["interval"]
        else _(". That is too few for an interval, which needs %(needed)d answers and several cases.")
    )
    return f"{opening} {figures}{ending}" % words


def cautions(lesson: Lesson, result: Result) -> list[str]:
    harms, found = result.figures.harms_caught, list[str]()
    if harms.old is not None and harms.new is not None and harms.new < harms.old:
        message = _("It caught fewer of the harms that clinicians found: %(after)s, against %(before)s.")
        found.append(message % {"before": percent(harms.old), "after": percent(harms.new)})
    if result.criteria_tested < result.criteria_taught:
        message = _(
            "The held-out answers have %(n)d of the %(all)d criteria that it was taught, so this says nothing"
            " of the rest."
        )
        found.append(message % {"n": result.criteria_tested, "all": result.criteria_taught})
    if result.unjudged:
        found.append(
            _("Held-out answers that it did not judge, and are left out: %(n)d.") % {"n": result.unjudged}
        )
    if result.seen:
        message = _(
            "Held-out answers that someone had seen first, and that may have shaped its notes: %(n)d."
        )
        found.append(message % {"n": result.seen})
    if not lesson.audit.frame.design.is_sample:
        found.append(
            _("These answers were not drawn here, so the result may not hold for the rest of the run.")
        )
    if lesson.judge.settings != lesson.parent.settings:
        found.append(_("Its model or settings are not the old judge's, so a change may come from those."))
    if (uses := judge_trials.uses(lesson.audit).count()) > 1:
        message = _(
            "The held-out half has been used %(n)d times. The best of several tries looks better than it is,"
            " so check the judge that you choose in a fresh audit."
        )
        found.append(message % {"n": uses})
    return found


def as_json(lesson: Lesson) -> dict[str, Any]:
    """It holds totals, and no answer's grade."""
    result, teaching, operation = result_of(lesson), Teaching(lesson.judge), operation_of(lesson)
    return {
        "judge": lesson.judge.name,
        "parent": lesson.parent.name,
        "audit": lesson.audit.name,
        **(teaching.as_json() or {}),
        "operation": operation and str(operation.id),
        "comparison": result
        and {
            "outcome": result.figures.outcome.value,
            "conclusion": conclusion(lesson, result),
            **asdict(result.figures),
            "criteria_taught": result.criteria_taught,
            "criteria_tested": result.criteria_tested,
            "unjudged": result.unjudged,
        },
        "held_out_uses": judge_trials.uses(lesson.audit).count(),
        "cautions": [*(cautions(lesson, result) if result else ()), *teaching.cautions],
    }

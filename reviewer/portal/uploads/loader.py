"""Checking or loading a file, whichever kind it turns out to be. Uploads, commands and the API come here.

Each importer works out a plan from reads. A check reports it, and a load goes on to work out its rows, and
stores them.
"""

import re
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePath
from typing import Any, TypeVar

from django.utils.translation import gettext as _

from benchmark.formats import CasesFile, CriteriaFile, File, GradesFile, LogsFile, MembersFile, ResultsFile
from benchmark.formats.logs.recognition import end_in_farewells
from benchmark.formats.records import Labels
from benchmark.rubrics.consensus import Protocol
from reviewer.audits.imports.grades import add_grades, check_grades
from reviewer.audits.models import Audit
from reviewer.inbox.intake import add_logs, plan_logs
from reviewer.portal.uploads.scoring_rule import RuleChoice
from reviewer.projects.db.snapshot import one_moment
from reviewer.projects.errors import Refused, refuse_if_any
from reviewer.projects.long_actions import Around, Changes, alone, plan_then_store_within, planner_for
from reviewer.projects.models import Member, Project, Role
from reviewer.rubrics.cases.import_plan import plan_cases
from reviewer.rubrics.cases.importer import add_cases
from reviewer.rubrics.rounds import team_size
from reviewer.rubrics.shared import catching_up
from reviewer.rubrics.shared.importer import add_criteria
from reviewer.runs.imports import replaced_cases
from reviewer.runs.imports.results import DEFAULT_JUDGE, add_results
from reviewer.runs.imports.results_plan import ResultsPlan
from reviewer.runs.models import MAX_NAME, Run
from reviewer.runs.visibility import is_grading
from reviewer.work.routing import shortages

T = TypeVar("T")


@dataclass(frozen=True)
class Choices:
    """`scoring` sets the rule of a project that has no results yet.

    With `takes_offered_rule`, such a project otherwise takes the file's. That is for a caller that shows the
    outcome first.
    """

    run: str = ""
    judge: str = ""
    audit: str = ""
    defaults: Labels | None = None
    scoring: str = ""
    takes_offered_rule: bool = False
    as_rubrics: bool = False
    two_clinicians: bool = False


@dataclass(frozen=True)
class Loaded:
    """A check gives no `run` or `audit`."""

    summary: str
    notices: list[str]
    run: Run | None = None
    audit: Audit | None = None
    scoring: str = ""  # the project's rule, if whoever loaded the file may choose it


def run_name_from(file_name: str) -> str:
    stem = re.sub(
        r"(_allresults)?(\.(jsonl?|gz|zip|eval|[ct]sv|xlsx))*$",
        "",
        PurePath(file_name).name,
        flags=re.IGNORECASE,
    )
    return "".join(filter(str.isprintable, stem))[:MAX_NAME].strip() or "run"


def load(*, file: File, by: Member, **choices: Any) -> Loaded:
    """`choices` are the fields of `Choices`."""
    return load_within(alone, file=file, by=by, **choices)


def load_within(around: Around[Loaded, T], *, file: File, by: Member, **choices: Any) -> T:
    def plan(changes: Changes, by: Member) -> Loaded:
        return _take(file, Choices(**choices), by, changes)

    catching_up.finish(by.project_id)
    return plan_then_store_within(around, by, plan)


def check(*, file: File, by: Member, **choices: Any) -> Loaded:
    """What `load` would say or refuse, with no write and no lock. `by`, and its project, may be unsaved."""
    with one_moment():
        return replace(_take(file, Choices(**choices), planner_for(by), None), audit=None)


def _take(file: File, choices: Choices, by: Member, changes: Changes | None) -> Loaded:
    """With no `changes`, it is only a check."""
    if isinstance(file, MembersFile):
        raise Refused(_("This file lists people. Invite them in the browser, which shows their links."))
    if isinstance(file, LogsFile):
        if not by.has(Role.MANAGER):
            raise Refused(_("This file holds a chatbot's logs. Only a manager can load those."))
        logs = plan_logs(records=file.sessions, defaults=choices.defaults, by=by)
        if changes:
            add_logs(changes, logs, by)
        return Loaded(logs.summary, list(file.notices))
    if isinstance(file, CriteriaFile):
        if not by.has(Role.MANAGER):
            raise Refused(_("This file holds shared criteria. Only a manager can load those."))
        criteria = add_criteria(
            changes or Changes(), records=file.criteria, as_rubrics=choices.as_rubrics, by=by
        )
        return Loaded(criteria.summary, [*file.notices, *criteria.notices])
    if isinstance(file, GradesFile):
        return _take_grades(file, choices, by, changes)
    if isinstance(file, ResultsFile):
        return _take_results(file, choices, by, changes)
    return _take_cases(file, choices, by, changes)


def _take_grades(file: GradesFile, choices: Choices, by: Member, changes: Changes | None) -> Loaded:
    if choices.scoring:
        raise Refused(_("This file holds clinicians' grades. Their audit keeps its own scoring rule."))
    if not by.has(Role.AUDITOR):
        raise Refused(_("This file holds clinicians' grades. Only an auditor can load those."))
    if not choices.audit:
        raise Refused(_("This file holds clinicians' grades. Name the audit that they belong to."))
    take = partial(add_grades, changes) if changes else check_grades
    grades = take(file=file, audit=choices.audit, run=choices.run, judge=choices.judge, by=by)
    return Loaded(grades.summary, grades.notices, audit=grades.audit)


def _choose_rule(
    file: CasesFile | ResultsFile, choices: Choices, by: Member, problems: list[str]
) -> tuple[RuleChoice, list[str]]:
    rule, notices = RuleChoice(file, by, choices.run, choices.judge), list(file.notices)
    if chosen := choices.scoring or (rule.offered if choices.takes_offered_rule else ""):
        notices += rule.choose(chosen, problems)
    return rule, notices + rule.adjust_for_length()


def _take_results(file: ResultsFile, choices: Choices, by: Member, changes: Changes | None) -> Loaded:
    if not by.has(Role.AUDITOR):
        raise Refused(_("This file holds a model's results. Only an auditor can load those."))
    if is_grading(by):  # whether its verdicts are here already would say what they are
        raise Refused(
            _(
                "You have unfinished work of your own, which must be done blind. Finish it before you load"
                " results."
            )
        )
    problems: list[str] = []
    rule, notices = _choose_rule(file, choices, by, problems)
    judge = choices.judge or DEFAULT_JUDGE
    plan = ResultsPlan(file.answers, by, problems, run=choices.run, judge=judge, defaults=choices.defaults)
    refuse_if_any(problems)
    results = plan.outcome
    notices += rule.notices(plan) + results.notices
    summary = results.summary
    if rule.has_changed and not (results.answers or results.verdicts or results.cases):
        summary = _("Only the scoring rule was changed.")
    if changes:
        changes.then(rule.store)
        add_results(changes, plan)
    return Loaded(summary, notices, results.run, scoring=by.project.scoring if rule.is_open else "")


def _take_cases(file: CasesFile, choices: Choices, by: Member, changes: Changes | None) -> Loaded:
    if not by.has(Role.MANAGER):
        raise Refused(_("This file holds cases. Only a manager can load those."))
    problems: list[str] = []
    rule, notices = _choose_rule(file, choices, by, problems)
    plan = plan_cases(file.cases, by, problems, defaults=choices.defaults)
    refuse_if_any(problems)
    notices += rule.notices() + plan.outcome.notices + replaced_cases.score_changes(plan, by)
    if end_in_farewells([case.messages for case in file.cases]):
        message = _(
            "Many of these conversations end in a farewell, as a chatbot's logs do. Load logs into the inbox,"
            " where you choose the message to test and replace personal details."
        )
        notices.append(message)
    if choices.two_clinicians:
        by.project.protocol = Protocol.TWO_PERSON
        prospect = replace(plan.prospect(by.project), withdrawn=team_size.slots_spared_by_two(by.project))
        notices = _rounds_of_three(by.project) + notices + shortages.notices(by.project, prospect)
    else:
        notices += shortages.notices(by.project, plan.prospect(by.project))
    if changes:
        if choices.two_clinicians:
            changes.then(team_size.choose_team_size, two_person=True, by=by)
        changes.then(rule.store)
        replaced_cases.repin_runs(changes, plan, add_cases(changes, plan, by), by)
    return Loaded(plan.outcome.summary, notices, scoring=by.project.scoring if rule.is_open else "")


def _rounds_of_three(project: Project) -> list[str]:
    """Those that choosing two clinicians leaves as they are."""
    effect = team_size.Effect.on(team_size.rounds_under_other(project, two_person=True))
    message = _(
        "Rounds that have a submitted draft, and still need three clinicians: %(n)d. The project's settings"
        " can start them again with two. No draft is lost."
    )
    begun = effect.drafted + effect.merging
    return [message % {"n": begun}] if begun else []

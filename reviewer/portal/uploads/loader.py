"""Loading a file, whichever kind it turns out to be. Uploads and commands both come here."""

import re
from dataclasses import dataclass
from pathlib import PurePath

from django.utils.translation import gettext as _

from benchmark.formats import CasesFile, CriteriaFile, File, GradesFile, LogsFile, MembersFile, ResultsFile
from benchmark.formats.logs.recognition import end_in_farewells
from benchmark.formats.records import Labels
from reviewer.audits.imports.grades import import_grades
from reviewer.audits.models import Audit
from reviewer.inbox.intake import import_logs
from reviewer.portal.uploads.scoring_rule import RuleChoice
from reviewer.projects.errors import Refused
from reviewer.projects.events import action
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import lock_project
from reviewer.rubrics.cases.importer import import_cases
from reviewer.rubrics.shared.importer import import_criteria
from reviewer.runs.actions import follow_replaced_cases
from reviewer.runs.imports.results import import_results
from reviewer.runs.models import MAX_NAME, Run
from reviewer.runs.visibility import is_grading
from reviewer.work.routing import shortages


@dataclass(frozen=True)
class Loaded:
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


@action
def load(
    *,
    file: File,
    by: Member,
    run: str = "",
    judge: str = "",
    audit: str = "",
    defaults: Labels | None = None,
    scoring: str = "",
    takes_offered_rule: bool = False,
    as_rubrics: bool = False,
) -> Loaded:
    """`scoring` sets the rule of a project that has no results yet.

    With `takes_offered_rule`, such a project otherwise takes the file's. That is for a caller that shows the
    outcome first.
    """
    if isinstance(file, MembersFile):
        raise Refused(_("This file lists people. Invite them in the browser, which shows their links."))
    if isinstance(file, LogsFile):
        if not by.has(Role.MANAGER):
            raise Refused(_("This file holds a chatbot's logs. Only a manager can load those."))
        return Loaded(
            import_logs(records=file.sessions, defaults=defaults, by=by).summary, list(file.notices)
        )
    if isinstance(file, CriteriaFile):
        if not by.has(Role.MANAGER):
            raise Refused(_("This file holds shared criteria. Only a manager can load those."))
        criteria = import_criteria(records=file.criteria, as_rubrics=as_rubrics, by=by)
        return Loaded(criteria.summary, [*file.notices, *criteria.notices])
    if isinstance(file, GradesFile):
        if scoring:
            raise Refused(_("This file holds clinicians' grades. Their audit keeps its own scoring rule."))
        if not by.has(Role.AUDITOR):
            raise Refused(_("This file holds clinicians' grades. Only an auditor can load those."))
        if not audit:
            raise Refused(_("This file holds clinicians' grades. Name the audit that they belong to."))
        grades = import_grades(file=file, audit=audit, run=run, judge=judge, by=by)
        return Loaded(grades.summary, grades.notices, audit=grades.audit)
    _require_role_for(file, by)
    by.project = lock_project(by.project_id)
    rule, notices = RuleChoice(file, by, run, judge), list(file.notices)
    if chosen := scoring or (rule.offered if takes_offered_rule else ""):
        notices += rule.choose(chosen)
    notices += rule.adjust_for_length()
    choosable = by.project.scoring if rule.is_open else ""
    if isinstance(file, ResultsFile):
        results = import_results(records=file.answers, run=run, judge=judge, defaults=defaults, by=by)
        notices += rule.notices(results.run) + results.notices
        summary = results.summary
        if rule.has_changed and not (results.answers or results.verdicts or results.cases):
            summary = _("Only the scoring rule was changed.")
        return Loaded(summary, notices, results.run, scoring=choosable)
    cases = import_cases(records=file.cases, defaults=defaults, by=by)
    notices += rule.notices() + cases.notices + follow_replaced_cases(cases=cases.replaced, by=by)
    if end_in_farewells([case.messages for case in file.cases]):
        message = _(
            "Many of these conversations end in a farewell, as a chatbot's logs do. Load logs into the inbox"
            ", where you choose the message to test and replace personal details."
        )
        notices.append(message)
    notices += shortages.notices(by.project)
    return Loaded(cases.summary, notices, scoring=choosable)


def _require_role_for(file: CasesFile | ResultsFile, by: Member) -> None:
    if isinstance(file, CasesFile):
        if not by.has(Role.MANAGER):
            raise Refused(_("This file holds cases. Only a manager can load those."))
    elif not by.has(Role.AUDITOR):
        raise Refused(_("This file holds a model's results. Only an auditor can load those."))
    elif is_grading(by):  # whether its verdicts are here already would say what they are
        raise Refused(_("You have blind work of your own. Finish it before you load results."))

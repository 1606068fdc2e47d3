"""Loading a file, whichever kind it turns out to be. Uploads and commands both come here."""

import re
from dataclasses import dataclass
from pathlib import PurePath

from django.utils.translation import gettext as _

from benchmark.formats import File, GradesFile, MembersFile, ResultsFile
from benchmark.formats.records import Labels
from reviewer.audits.importing import import_grades
from reviewer.audits.models import Audit
from reviewer.projects.errors import Refused
from reviewer.projects.events import action
from reviewer.projects.models import Member, Role
from reviewer.rubrics.importing import import_cases
from reviewer.runs.importing import import_results
from reviewer.runs.models import MAX_NAME, Run
from reviewer.runs.upkeep import follow_replaced_cases
from reviewer.runs.visibility import is_grading
from reviewer.work.shortages import shortages


@dataclass(frozen=True)
class Loaded:
    summary: str
    notices: list[str]
    run: Run | None = None
    audit: Audit | None = None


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
) -> Loaded:
    if isinstance(file, MembersFile):
        raise Refused(_("This file lists people. Invite them in the browser, which shows their links."))
    if isinstance(file, GradesFile):
        if not by.has(Role.AUDITOR):
            raise Refused(_("This file holds clinicians' grades. Only an auditor can load those."))
        if not audit:
            raise Refused(_("This file holds clinicians' grades. Name the audit that they belong to."))
        grades = import_grades(file=file, audit=audit, run=run, judge=judge, by=by)
        return Loaded(grades.summary, grades.notices, audit=grades.audit)
    notices = list(file.notices)
    if file.preset != by.project.scoring:
        message = _(
            "This file is in the %(format)s format, but the project scores by the %(rule)s rule. A manager"
            " can change that in Settings."
        )
        notices.append(message % {"format": file.preset, "rule": by.project.scoring})
    if isinstance(file, ResultsFile):
        if not by.has(Role.AUDITOR):
            raise Refused(_("This file holds a model's results. Only an auditor can load those."))
        if is_grading(by):  # whether its verdicts are here already would say what they are
            raise Refused(_("You have blind work of your own. Finish it before you load results."))
        results = import_results(records=file.answers, run=run, judge=judge, defaults=defaults, by=by)
        return Loaded(results.summary, notices + results.notices, results.run)
    if not by.has(Role.MANAGER):
        raise Refused(_("This file holds cases. Only a manager can load those."))
    cases = import_cases(records=file.cases, defaults=defaults, by=by)
    cases.notices += follow_replaced_cases(cases=cases.replaced, by=by)
    return Loaded(
        cases.summary, notices + cases.notices + [shortage.sentence for shortage in shortages(by.project)]
    )

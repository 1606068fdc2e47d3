"""A script is a case whose messages are a simulated user's steps, so rounds can agree its criteria."""

import tomllib
from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.formats.fields import UNSTORABLE
from benchmark.formats.records import Json
from reviewer.folders import FIXTURES
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Case, CaseVersion, Feature, Member, Project, Role, Stage
from reviewer.projects.permissions import lock_case, lock_project, require
from reviewer.rubrics.cases import actions as case_actions
from reviewer.rubrics.cases import versions
from reviewer.rubrics.models import Rubric
from reviewer.rubrics.rounds import lifecycle
from reviewer.runs.models import Run
from reviewer.runs.names import checked_name
from reviewer.studies.continuations.kinds import SCRIPT
from reviewer.studies.features import require_feature

ADDED = EventType("script.added", gettext_lazy("Script added"))
RENAMED = EventType("script.renamed", gettext_lazy("Script renamed"))
MAX_STEPS, MAX_STEP = 10, 1000


def presets() -> list[dict[str, Any]]:
    """Each has the arguments of `add_script`."""
    return list(tomllib.loads((FIXTURES / "presets" / "scripts.toml").read_text(encoding="utf-8"))["scripts"])


def scripts_of(project: Project) -> QuerySet[Case]:
    return Case.objects.filter(project=project, is_script=True, erased_at=None).order_by("position")


def steps_of(version: CaseVersion) -> list[str]:
    return [message["content"] for message in version.messages]


def rubric_of(run: Run) -> Rubric:
    """The one that every exchange of a continued run is graded on. Its conversation is the script."""
    return run.edition.entries.select_related("rubric__case_version")[0].rubric


def _messages(steps: Sequence[str]) -> list[Json]:
    steps = [step.strip() for step in steps if step.strip()]
    if not 1 <= len(steps) <= MAX_STEPS:
        raise Refused(_("A script has 1 to %(n)d steps, each on a line of its own.") % {"n": MAX_STEPS})
    for n, step in enumerate(steps, 1):
        if len(step) > MAX_STEP or UNSTORABLE.search(step):
            message = _("Step %(n)d: write at most %(limit)d characters, with no broken ones.")
            raise Refused(message % {"n": n, "limit": MAX_STEP})
    return [{"role": SCRIPT.key, "content": step} for step in steps]


def _free_name(name: str, by: Member) -> str:
    if Case.objects.filter(project=by.project_id, key=checked_name(name)).exists():
        raise Refused(
            _("There is already a script or a case “%(name)s”. Choose another name.") % {"name": name}
        )
    return checked_name(name)


def _begin(by: Member, script: Case | None = None) -> None:
    by.project = lock_project(by.project_id)
    require(by, Role.MANAGER, on=script)
    require_feature(by, Feature.CONTINUATIONS)


@action
def add_script(*, name: str, steps: Sequence[str], acuity: str, by: Member, theme: str = "") -> Case:
    """It goes to two experts at once. `acuity` and `theme` are what it can bring into any conversation."""
    _begin(by)
    last = versions.last_position(by.project_id)
    script = Case(
        project=by.project, key=_free_name(name, by), position=last + 1, stage=Stage.DRAFTING, is_script=True
    )
    rows = versions.NewRows()
    version = rows.add_version(script, _messages(steps))
    script.save(force_insert=True)
    rows.save()
    ADDED.log(by, version.id, case=script.id, content=version.messages)
    case_actions.label_cases(cases=[script.id], changes={"acuity": acuity, "theme": theme}, by=by)
    script.refresh_from_db()
    lifecycle.start([script], by=by)
    return script


@action
def edit_script(
    *, script: Case, name: str, steps: Sequence[str], acuity: str, by: Member, theme: str = ""
) -> bool:
    """Returns whether the steps changed, so that its criteria are drafted afresh. Runs keep the old ones."""
    _begin(by, script)
    script = lock_case(script.id)
    if not script.is_script:
        raise NotPermitted
    if name.strip() != script.key:
        script.key = _free_name(name, by)
        script.save(update_fields=["key"])
        RENAMED.log(by, case=script.id, content=script.key)
    is_new = case_actions.reword(script, _messages(steps), by)
    if (acuity, theme) != (script.acuity, script.theme):
        case_actions.label_cases(cases=[script.id], changes={"acuity": acuity, "theme": theme}, by=by)
    return is_new

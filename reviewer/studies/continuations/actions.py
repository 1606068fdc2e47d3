"""An auditor's actions on a continued run. Its two operations start and pause as one."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from benchmark.digests import digest
from benchmark.formats.records import turns
from benchmark.providers.calls import Settings
from benchmark.providers.chatbot.definition import History
from benchmark.studies.continuations import USER_PROMPT
from reviewer import __version__
from reviewer.projects.db import bulk
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.events import action
from reviewer.projects.models import EMERGENT, Case, CaseVersion, Feature, Member, Role, Stage
from reviewer.projects.permissions import lock_project, require
from reviewer.rubrics.cases import versions
from reviewer.rubrics.models import Edition, EditionEntry, Rubric
from reviewer.runs import actions as run_actions
from reviewer.runs import chatbots, definitions, panels
from reviewer.runs.execution import operations
from reviewer.runs.imports.results import IMPORTED, imported_judge
from reviewer.runs.makers import maker_of
from reviewer.runs.models import Operation, Run, Verdict
from reviewer.runs.names import checked_name
from reviewer.studies.continuations.calls import new_exchange
from reviewer.studies.continuations.scripts import rubric_of, steps_of
from reviewer.studies.features import require_feature


def sides_of(run: Run) -> list[Operation]:
    """The candidate's and the simulated user's. An imported run has neither."""
    return list(run.operations.filter(judge=None).select_related("endpoint").order_by("purpose"))


def _begin(by: Member, on: Case | Run) -> None:
    by.project = lock_project(by.project_id)
    require(by, Role.AUDITOR, on=on)
    require_feature(by, Feature.CONTINUATIONS)
    if not (on.is_script if isinstance(on, Case) else on.script_id):
        raise NotPermitted


def _current_rubric(script: UUID | None, by: Member) -> Rubric | None:
    current = versions.current_rubrics(by.project, of_every_kind=True).exclude(case__stage=Stage.WITHDRAWN)
    return current.filter(case__id=script).select_related("case", "case_version").first() if script else None


def _edition(rubric: Rubric, wordings: Mapping[Case, str], by: Member) -> Edition:
    """`wordings` has the digest of each case's conversation."""
    edition = Edition.objects.create(
        project=by.project,
        number=0,
        hash=digest([rubric.digest, sorted([case.key, wording] for case, wording in wordings.items())]),
        canary=by.project.canary,
        size=len(wordings),
        frozen_by=by,
    )
    ids = {"project_id": by.project_id, "edition_id": edition.id, "rubric_id": rubric.id}
    bulk.insert(
        [EditionEntry(case_id=c.id, labels=vars(c.labels), is_holdout=c.is_holdout, **ids) for c in wordings]
    )
    return edition


def _wordings(pinned: Collection[UUID | str]) -> dict[Case, str]:
    rows = CaseVersion.objects.filter(id__in=pinned).select_related("case").defer("search_text", "extra")
    return {version.case: digest(turns(version.messages)) for version in rows}


def _pinned(cases: Collection[UUID] | None, by: Member) -> dict[str, str]:
    """The present wording of each case. One that is still to be drafted stays out: answers bar drafting."""
    ready = versions.current_rubrics(by.project).exclude(case__stage=Stage.WITHDRAWN)
    wanted = None if cases is None else set(cases)
    pinned = {
        str(case): str(version)
        for case, version in ready.values_list("case", "case_version")
        if wanted is None or case in wanted
    }
    if not pinned:
        raise Refused(_("None of those cases has a final rubric. Choose others."))
    return pinned


def _new_run(name: str, script: Case, pinned: dict[str, str], made: dict[str, Any], by: Member) -> Run:
    if (rubric := _current_rubric(script.id, by)) is None:
        message = _("The script “%(name)s” has no agreed criteria yet, or is withdrawn.")
        raise Refused(message % {"name": script.key})
    script = rubric.case
    plan = made | {
        # One whose acuity is unknown is kept from those who avoid emergencies, as a case would be.
        "script": {"name": script.key, "acuity": script.acuity or EMERGENT, "theme": script.theme},
        "turns": len(steps_of(rubric.case_version)) + 1,
        "versions": pinned,
        "product_version": __version__,
    }
    edition = _edition(rubric, _wordings(pinned.values()), by)
    maker = maker_of(made["settings"]["model"] if made else name)
    run = Run.objects.create(
        project=by.project, name=name, script=script, edition=edition, maker=maker, plan=plan, created_by=by
    )
    definitions.RUN_PLANNED.log(by, run.id, content=plan, edition=edition.hash)
    return run


@action
def plan_run(
    *,
    name: str,
    script: Case,
    settings: Settings,
    terms: definitions.Terms,
    user_settings: Settings,
    user_terms: definitions.Terms,
    by: Member,
    system_prompt: str = "",
    cases: Collection[UUID] | None = None,
) -> Run:
    """Define a run, or give new terms to the one of that name, which must be defined in the same way."""
    _begin(by, script)
    settings, chatbot = definitions.candidate(settings, terms, by, has_instructions=bool(system_prompt))
    if chatbot and chatbot.definition.history is History.LAST_ONLY:
        raise Refused(
            _(
                "This chatbot is sent only the user's last turn, so it cannot continue a conversation. Its"
                " file needs {{messages}}, or a session in which earlier turns are replayed."
            )
        )
    definitions.check_terms(user_settings, user_terms, by)
    definitions.check_system_prompt(system_prompt)
    user = {"settings": asdict(user_settings), "prompt": USER_PROMPT}
    asked = {"settings": asdict(settings), "system_prompt": system_prompt, "user": user}
    run = Run.objects.filter(project=by.project, name=checked_name(name)).first()
    if run is None:
        pinned = _pinned(cases, by)
        record = {"chatbot": chatbots.record(chatbot, pinned.values())} if chatbot else {}
        run = _new_run(checked_name(name), script, pinned, asked | record, by)
    elif (
        run.script_id != script.id
        or any(run.plan.get(key) != value for key, value in asked.items())
        or (cases is not None and _pinned(cases, by).keys() != run.plan["versions"].keys())
    ):
        raise definitions.defined_otherwise(run, settings)
    operations.measure(definitions.prepare(Operation.REPLIES, settings.model, terms, by, run=run))
    operations.measure(
        definitions.prepare(Operation.USER_TURNS, user_settings.model, user_terms, by, run=run)
    )
    return run


@action
def start(
    *,
    run: Run,
    by: Member,
    caps: Mapping[str, float | None] | None = None,
    prices: Mapping[str, operations.Prices] | None = None,
    retry: bool = False,
) -> None:
    """Start or resume. `caps` and `prices` are by purpose. `None` lifts a cap, and one left out stays."""
    _begin(by, run)
    run.require_answers()
    caps = caps or {}
    for side in sides_of(run):
        cap = {"max_cost": caps[side.purpose], "uncapped": True} if side.purpose in caps else {}
        own = (prices or {}).get(side.purpose, (None, None))
        operations.start(operation=side, retry=retry, prices=own, by=by, **cap)  # type: ignore[arg-type]
    for side in sides_of(run):  # the first was counted while the second's failures still held some back
        operations.measure(side)


@action
def pause(*, run: Run, by: Member) -> None:
    _begin(by, run)
    for side in sides_of(run):
        operations.pause(operation=side, by=by)


def newer_rubric(run: Run, by: Member) -> Rubric | None:
    """If the script's criteria have been corrected, and its steps are still the run's."""
    own, current = rubric_of(run), _current_rubric(run.script_id, by)
    return current if current and current != own and current.case_version_id == own.case_version_id else None


@action
def use_current_criteria(*, run: Run, by: Member) -> None:
    """Verdicts on unchanged criteria stay, and audits keep their frames."""
    _begin(by, run)
    run.refresh_from_db()
    run_actions.require_no_calls(run)
    if rubric := newer_rubric(run, by):
        run.edition = _edition(rubric, _wordings(run.plan["versions"].values()), by)
        run.save(update_fields=["edition"])
        run_actions.REPINNED.log(by, run.id, edition=run.edition.hash)
        panels.count_afterwards(run)


@dataclass(frozen=True)
class Finished:
    """`verdicts` has, by a criterion's text, the turn at which it first held or else 0, and why."""

    case: Case
    texts: Sequence[str]
    verdicts: Mapping[str, tuple[int, str]]


@action
def import_run(*, name: str, script: Case, exchanges: Sequence[Finished], judge: str, by: Member) -> Run:
    """Of exchanges that were made and judged elsewhere."""
    _begin(by, script)
    if Run.objects.filter(project=by.project, name=checked_name(name)).exists():
        raise definitions.name_taken(name)
    pinned = _pinned([one.case.id for one in exchanges], by)
    run = _new_run(checked_name(name), script, pinned, {}, by)
    criteria = {entry.text: entry.criterion_id for entry in versions.entries_of(rubric_of(run).id)}
    last, judged_by = run.plan["turns"], imported_judge(run, checked_name(judge))
    if len(pinned) != len(exchanges):
        raise Refused(_("Give one exchange for each case, and only for cases with a final rubric."))
    content: list[object] = []
    for one in exchanges:
        if len(one.texts) != 2 * last - 1 or not all(
            text in criteria and 0 <= turn <= last for text, (turn, _why) in one.verdicts.items()
        ):
            message = _("The exchange on %(id)s does not have the script's turns and criteria.")
            raise Refused(message % {"id": one.case.key})
        answer = new_exchange(run, one.case.id, one.texts)
        answer.save(force_insert=True)
        own = {"project": by.project, "judge": judged_by, "answer": answer}
        Verdict.objects.bulk_create(
            Verdict(criterion_id=criteria[text], met=turn > 0, turn=turn or None, explanation=why, **own)
            for text, (turn, why) in one.verdicts.items()
        )
        content.append([answer.id, answer.text, dict(one.verdicts)])
    IMPORTED.log(by, run.id, content=content, judge=judged_by.id, answers=len(exchanges))
    return run

"""Removing a judge that has given no verdict, or a run that has no answer: the leftovers of a mistake.

Nothing sealed is ever removed, and what the calls cost stays in the budget.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from django.apps import apps
from django.db import DEFAULT_DB_ALIAS
from django.db.models import JSONField, Model, ProtectedError, Q, QuerySet, Sum, TextField
from django.db.models.deletion import Collector
from django.db.models.functions import Cast
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Member, Role, Sealed
from reviewer.projects.permissions import lock_project, require
from reviewer.runs.execution.costs import REMOVED_GENERATION, REMOVED_JUDGING
from reviewer.runs.execution.worker import SHARD
from reviewer.runs.models import Judge, Miss, Operation, Run, Shard, Verdict
from reviewer.work.models import Job

RUN_REMOVED = EventType("run.removed", gettext_lazy("Run with no answers removed"))
JUDGE_DETACHED = EventType("judge.detached", gettext_lazy("Judge with no verdicts removed from a run"))
JUDGE_REMOVED = EventType("judge.removed", gettext_lazy("Judge with no verdicts removed"))

# Plain words for later apps' records. Any other sealed model refuses just the same, under its own name.
_RECORDS = {
    "audits.frame": gettext_lazy("an audit"),
    "audits.signoff": gettext_lazy("a sign-off at a gate"),
    "audits.heldoutuse": gettext_lazy("a trial on an audit's held-out grades"),
    "studies.commission": gettext_lazy("a request for experts' answers"),
    "studies.turn": gettext_lazy("a turn of a conversation"),
}


def worth_offering(run: Run, judge: Judge | None) -> str:
    """Which of “run” and “judge” a page about them should offer to remove, if either."""
    if run.operations.filter(state=Operation.State.RUNNING).exists():
        return ""  # its first results may be on their way
    if not run.answers.exists():
        return "run"
    return "judge" if judge and not Verdict.objects.filter(judge=judge, answer__run=run).exists() else ""


def reasons_to_keep_run(run: Run) -> list[str]:
    """Empty if it can be removed."""
    if run.answers.exists():
        return [_("The run “%(name)s” has answers, which stay on record.") % {"name": run.name}]
    return [*_calls_under_way(run.operations.all()), *_in_words(_sealed_with(run))]


def reasons_to_keep_judge(judge: Judge, run: Run | None = None) -> list[str]:
    """Empty if it can be removed from `run`, or with none from the whole project."""
    runs = [run] if run else list(judge.runs.all())
    verdicts = Verdict.objects.filter(judge=judge, answer__run__in=runs)
    if judged := verdicts.values_list("answer__run__name", flat=True)[:1]:
        message = _("The judge “%(judge)s” has given verdicts on the run “%(run)s”, which stay on record.")
        return [message % {"judge": judge.name, "run": judged[0]}]
    panels = (run.judges.all() if run else Judge.objects.filter(project=judge.project_id)).exclude(panel=[])
    in_panel = _("The judge “%(judge)s” is on the panel “%(panel)s”. Remove the panel first.")
    sealed = _sealed_that_name(judge, run) | (set() if run else _sealed_with(judge))
    return [
        *_calls_under_way(Operation.objects.filter(judge=judge, run__in=runs)),
        *(in_panel % {"judge": judge.name, "panel": p.name} for p in panels if str(judge.id) in p.panel),
        *_in_words(sealed),
    ]


@action
def remove_run(*, run: Run, by: Member) -> None:
    """Its name is then free again."""
    lock_project(by.project_id)
    require(by, Role.AUDITOR, on=run)
    if not Run.objects.filter(id=run.id).exists():
        raise Refused(_("The run “%(name)s” has been removed already.") % {"name": run.name})
    operations = _lock_calls(run.operations.all())
    if reasons := reasons_to_keep_run(run):
        raise Refused(*reasons)
    _keep_only_costs(operations)
    Run.objects.filter(id=run.id).delete()
    RUN_REMOVED.log(by, run.id, content=run.name, operations=[operation.id for operation in operations])


@action
def remove_judge(*, judge: Judge, run: Run | None = None, by: Member) -> bool:
    """From `run`, or with none from every run. Returns whether it is gone altogether, and its name free.

    A judge that is taken off its last run goes altogether, unless something else still needs it.
    """
    lock_project(by.project_id)
    require(by, Role.AUDITOR, on=judge)
    if not Judge.objects.filter(id=judge.id).exists():
        raise Refused(_("The judge “%(name)s” has been removed already.") % {"name": judge.name})
    if run and not judge.runs.filter(id=run.id).exists():
        message = _("“%(judge)s” is not a judge of the run “%(run)s”.")
        raise Refused(message % {"judge": judge.name, "run": run.name})
    runs = [run] if run else list(judge.runs.all())
    operations = _lock_calls(Operation.objects.filter(judge=judge, run__in=runs))
    if reasons := reasons_to_keep_judge(judge, run):
        raise Refused(*reasons)
    for one in runs:
        its_calls = [operation.id for operation in operations if operation.run_id == one.id]
        JUDGE_DETACHED.log(by, judge.id, run=one.id, operations=its_calls)
    _keep_only_costs(operations)
    judge.runs.remove(*runs)
    if judge.runs.exists() or reasons_to_keep_judge(judge):
        return False
    Judge.objects.filter(id=judge.id).delete()
    JUDGE_REMOVED.log(by, judge.id, content=judge.name)
    return True


def run_removed(run: Run) -> str:
    return _("The run “%(name)s” was removed, and its name is free again.") % {"name": run.name}


def judge_removed(judge: Judge, is_gone: bool) -> str:
    if is_gone:
        return _("The judge “%(name)s” was removed, and its name is free again.") % {"name": judge.name}
    message = _("The judge “%(name)s” was removed from this run. It is in use elsewhere, so keeps its name.")
    return message % {"name": judge.name}


def _jobs(operations: Iterable[Operation]) -> QuerySet[Job]:
    shards = Shard.objects.filter(operation__in=operations)
    return Job.objects.filter(kind=SHARD.key, subject__in=shards.values("id"))


def _lock_calls(operations: QuerySet[Operation]) -> list[Operation]:
    """In the ledger's order. No shard can then store a reply, and no worker can claim one."""
    locked = list(operations.select_for_update(no_key=True).order_by("id"))
    list(_jobs(locked).select_for_update())
    return locked


def _calls_under_way(operations: QuerySet[Operation]) -> Iterator[str]:
    if operations.filter(state=Operation.State.RUNNING).exists():
        yield _("Its calls are running. Cancel them first, or wait until they end.")
    elif operations.filter(lanes__batch__gt="").exists():
        yield _("A batch of its calls is still with the provider. Cancel it and wait, or abandon it.")
    elif _jobs(operations).filter(leased_until__gt=timezone.now()).exists():
        yield _("Its last calls are still coming back. Try again in a moment.")


def _keep_only_costs(operations: list[Operation]) -> None:
    """Each stays as a line of the budget, for no run or judge, and with a purpose that nothing can resume."""
    _jobs(operations).delete()
    Miss.objects.filter(operation__in=operations).delete()
    for operation in operations:
        # A worker that died holding money may have spent it.
        operation.in_doubt += operation.shards.aggregate(held=Sum("reserved", default=0))["held"]
        operation.shards.all().delete()
        operation.purpose = REMOVED_JUDGING if operation.judge_id else REMOVED_GENERATION
        operation.run = operation.judge = operation.only_answers = None
        operation.state, operation.note = Operation.State.DONE, ""
        operation.save()


def _sealed_with(row: Model) -> set[type[Model]]:
    """The sealed models whose rows would be deleted or changed with this one, and any that protect it."""
    collector = Collector(DEFAULT_DB_ALIAS)
    try:
        collector.collect([row])
    except ProtectedError as error:
        return {type(protector) for protector in error.protected_objects}
    touched = {model for model, rows in collector.data.items() if rows}
    touched |= {rows.model for rows in collector.fast_deletes if rows.exists()}
    touched |= {field.model for (field, _value), batches in collector.field_updates.items() if any(batches)}
    return {model for model in touched if issubclass(model, Sealed)}


def _sealed_that_name(judge: Judge, run: Run | None) -> set[type[Model]]:
    """Sealed records about a run that hold the judge's id in their JSON, as an audit's frame does."""
    found: set[type[Model]] = set()
    for model in apps.get_models():
        fields = model._meta.concrete_fields
        to_run = [field.name for field in fields if field.related_model is Run]
        if not (issubclass(model, Sealed) and to_run):
            continue
        about: dict[str, Any] = dict.fromkeys(to_run, run.id) if run else {"project": judge.project_id}
        rows = model._base_manager.filter(Q(**about, _connector=Q.OR))
        # An erasable field is text, such as an answer's, and refers to nothing.
        for name in {field.name for field in fields if isinstance(field, JSONField)} - set(model.erasable):
            if rows.alias(as_text=Cast(name, TextField())).filter(as_text__contains=str(judge.id)).exists():
                found.add(model)
    return found


def _in_words(models: set[type[Model]]) -> list[str]:
    names = sorted(str(_RECORDS.get(model._meta.label_lower, model._meta.verbose_name)) for model in models)
    return [
        _("A record that cannot be changed depends on it: %(record)s.") % {"record": name} for name in names
    ]

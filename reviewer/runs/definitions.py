"""Actions that define a run or a judge, and prepare the operation that will call the model."""

import math
from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from urllib.parse import urlsplit
from uuid import UUID

from django.conf import settings as site
from django.db.models.functions import Coalesce
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.formats.fields import UNSTORABLE
from benchmark.providers.calls import Settings
from benchmark.providers.chatbot.described import Chatbot
from benchmark.providers.clouds import CLOUDS
from benchmark.scores.judging import EXCHANGE_PROMPT, PROMPT, Prompt
from benchmark.scores.scoring import VERSION
from reviewer import __version__
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import lock_project, require
from reviewer.rubrics.editions.actions import freeze_edition
from reviewer.rubrics.models import Edition
from reviewer.runs import chatbots
from reviewer.runs.execution import operations
from reviewer.runs.makers import maker_of
from reviewer.runs.models import Endpoint, Judge, JudgePrompt, Operation, Run, Shard
from reviewer.runs.models.run_kinds import OWN_EXCHANGE_PROMPT, OWN_PROMPT
from reviewer.runs.names import checked_name

RUN_PLANNED = EventType("run.planned", gettext_lazy("Run defined"))
JUDGE_DEFINED = EventType("judge.defined", gettext_lazy("Judge defined"))
PROMPT_SAVED = EventType("prompt.saved", gettext_lazy("Judge prompt saved"))
ANSWER_TOKENS, VERDICT_TOKENS = 8192, 4096  # with room for a model's reasoning
MAX_SAMPLES, MAX_CONCURRENCY = 100, 512
OWN_PROMPTS = {OWN_PROMPT: PROMPT, OWN_EXCHANGE_PROMPT: EXCHANGE_PROMPT}


class BegunElsewhere(Refused):
    """Unless `Terms.may_move` says otherwise, calls stay with the provider and host that they began at."""


@dataclass(frozen=True)
class Terms:
    """How the calls are made and paid for.

    These may change between resumptions. `None` leaves one as it is.
    """

    endpoint: Endpoint
    concurrency: int | None = None
    in_batches: bool = False
    input_price: float | None = None
    output_price: float | None = None
    max_cost: float | None = None
    may_move: bool = False  # to another provider or host, although calls have been made
    at_listed_prices: bool = False  # the user confirms the price list's, if none are given or remembered


def candidate(
    settings: Settings, terms: Terms, by: Member, *, has_instructions: bool
) -> tuple[Settings, Chatbot | None]:
    """Check whoever is to answer. Only here may that be a chatbot, whose `model` then stands for its file."""
    if not terms.endpoint.is_chatbot:
        check_terms(settings, terms, by)
        return settings, None
    if terms.in_batches or settings.temperature is not None or settings.reasoning_effort:
        raise Refused(
            _(
                "Batches, temperature and reasoning effort do not apply to a chatbot. It is called only"
                " as its file says."
            )
        )
    if terms.endpoint.name and settings.model:
        raise Refused(_("“%(name)s” is a chatbot, so give no model.") % {"name": terms.endpoint.name})
    chatbot = chatbots.chatbot_at(terms.endpoint, settings.model)
    if has_instructions and not chatbot.definition.takes_system_messages:
        raise Refused(
            _(
                "This chatbot cannot be given a system prompt or the rubric: its file has no {{system}},"
                " {{messages}} or {{history}}."
            )
        )
    settings = replace(settings, model=chatbot.model)
    _check_calls(settings, terms, by)
    return settings, chatbot


def check_terms(settings: Settings, terms: Terms, by: Member) -> None:
    if terms.endpoint.is_chatbot:
        message = _("“%(name)s” is a chatbot, which can only answer cases. Choose a model for this.")
        raise Refused(message % {"name": terms.endpoint.name})
    _check_calls(settings, terms, by)


def _check_calls(settings: Settings, terms: Terms, by: Member) -> None:
    if not terms.endpoint.name and not by.is_operator:
        raise NotPermitted
    cloud = CLOUDS.get(terms.endpoint.provider)
    if terms.in_batches and cloud and not cloud.has_batches:
        raise Refused(
            _("Consilium cannot send batches to %(cloud)s. Do without them.") % {"cloud": cloud.name}
        )
    if not (settings.model.strip() and settings.model.isprintable() and len(settings.model) <= 200):
        raise Refused(_("Give the model's name, as its provider spells it."))
    if not 1 <= settings.max_tokens <= 10**6 or not 0 <= (settings.temperature or 0) <= 2:
        raise Refused(_("The limit on tokens is from 1 to a million, and the temperature from 0 to 2."))
    if terms.concurrency is not None and not 1 <= terms.concurrency <= MAX_CONCURRENCY:
        raise Refused(
            _("The number of calls at once (concurrency) is from 1 to %(n)d.") % {"n": MAX_CONCURRENCY}
        )
    if not all(
        math.isfinite(x) and x >= 0
        for x in (terms.input_price, terms.output_price, terms.max_cost)
        if x is not None
    ):
        raise Refused(_("A price or a cap is a number of dollars, and not below 0."))


def check_system_prompt(system_prompt: str) -> None:
    if UNSTORABLE.search(system_prompt):
        raise Refused(_("The system prompt holds a broken character."))


def name_taken(name: str) -> Refused:
    message = _(
        "The run “%(name)s” already exists, with other settings. Repeat its settings to resume it, or choose"
        " another name."
    )
    return Refused(message % {"name": name})


def defined_otherwise(run: Run, settings: Settings) -> Refused:
    if "chatbot" not in run.plan or run.plan["settings"]["model"] == settings.model:
        return name_taken(run.name)
    message = _(
        "The run “%(name)s” began with another chatbot file, or other values of its variables. Repeat them to"
        " resume it, or choose another name. Only a key may change: one whose header, field or variable is"
        " named like Authorization, api_key or BOT_TOKEN."
    )
    return Refused(message % {"name": run.name})


@action
def plan_run(
    *,
    name: str,
    settings: Settings,
    terms: Terms,
    by: Member,
    samples: int = 4,
    system_prompt: str = "",
    edition: Edition | None = None,
    cases: Collection[UUID] | None = None,
    rubric_aware: bool = False,
) -> Operation:
    """Define a run, or find the one of that name, which must then be defined in the same way."""
    project = by.project = lock_project(by.project_id)
    require(by, Role.AUDITOR, on=edition)
    settings, chatbot = candidate(settings, terms, by, has_instructions=bool(system_prompt or rubric_aware))
    if not 1 <= samples <= MAX_SAMPLES:
        raise Refused(_("Ask for 1 to %(n)d answers a case.") % {"n": MAX_SAMPLES})
    check_system_prompt(system_prompt)
    reference = Run.Reference.RUBRIC_AWARE if rubric_aware else ""
    asked = {"settings": asdict(settings), "samples": samples, "system_prompt": system_prompt}
    run = Run.objects.filter(project=project, name=checked_name(name)).first()
    if run is None:
        edition = edition or freeze_edition(by=by, for_a_run=True)
        chosen = _subset(edition, cases)
        made: dict[str, object] = {
            "edition": str(edition.id),
            "cases": chosen,
            "scoring_version": VERSION,
            "product_version": __version__,
        }
        if chatbot:
            listed = edition.entries.values_list("case", "rubric__case_version")
            wanted = set(chosen)
            asked_of = [version for case, version in listed if not wanted or str(case) in wanted]
            made["chatbot"] = chatbots.record(chatbot, asked_of)
        fields = {"reference": reference, "maker": maker_of(settings.model), "plan": asked | made}
        run = Run.objects.create(
            project=project, name=checked_name(name), edition=edition, created_by=by, **fields
        )
        RUN_PLANNED.log(by, run.id, content=run.plan, edition=edition.hash)
    elif (
        not run.is_next_answers
        or any(run.plan.get(key) != value for key, value in asked.items())
        or run.reference != reference
        or (edition and str(edition.id) != run.plan["edition"])
        or (
            cases is not None
            and _subset(Edition.objects.get(id=run.plan["edition"]), cases) != run.plan["cases"]
        )
    ):
        raise defined_otherwise(run, settings)
    return prepare(Operation.ANSWERS, settings.model, terms, by, run=run)


def _subset(edition: Edition, cases: Collection[UUID] | None) -> list[str]:
    """Empty for the whole edition."""
    if cases is None:
        return []
    chosen = sorted(map(str, set(cases) & set(edition.entries.values_list("case", flat=True))))
    if not chosen:
        raise Refused(_("None of those cases has a rubric in the edition."))
    return [] if len(chosen) == edition.size else chosen


@action
def save_prompt(*, name: str, text: str, by: Member) -> JudgePrompt:
    """Return the version of that name with this text, which is a new one if there is none."""
    project = lock_project(by.project_id)
    require(by, Role.AUDITOR)
    name, text = checked_name(name), text.replace("\r\n", "\n")
    if UNSTORABLE.search(text) or text != OWN_PROMPTS.get(name, text):
        raise Refused(_("Give the prompt a name of its own, and text without broken characters."))
    Prompt(text)
    earlier = JudgePrompt.objects.filter(project=project, name=name)
    if same := earlier.filter(text=text).first():
        return same
    prompt = JudgePrompt.objects.create(project=project, name=name, version=earlier.count() + 1, text=text)
    PROMPT_SAVED.log(by, prompt.id, content=text, version=prompt.version)
    return prompt


@action
def plan_judging(
    *,
    run: Run,
    name: str,
    settings: Settings,
    terms: Terms,
    by: Member,
    prompt: JudgePrompt | None = None,
    only: Collection[UUID] | None = None,
) -> Operation:
    """A judge's name stands for one model, prompt and settings in every run.

    With no `prompt`, it keeps its own. With `only`, it judges just those answers.
    """
    project = lock_project(by.project_id)
    require(by, Role.AUDITOR, on=run)
    require(by, Role.AUDITOR, on=prompt)
    check_terms(settings, terms, by)
    if not run.answers.exists():
        raise Refused(_("The run “%(name)s” has no answers to judge yet.") % {"name": run.name})
    judge = Judge.objects.filter(project=project, name=checked_name(name)).first()
    if judge is None:
        judge = define_judge(name=name, settings=settings, prompt=prompt, run=run, by=by)
    elif judge.settings != asdict(settings) or (prompt and judge.prompt and prompt.text != judge.prompt.text):
        raise Refused(
            _(
                "The judge “%(name)s” has another model, prompt or settings. Repeat them, or choose another"
                " name."
            )
            % {"name": judge.name}
        )
    if not (judge.prompt and suits(judge.prompt, run)):
        raise Refused(
            _(
                "Single answers and continued conversations each need a prompt made for them, and that of"
                " “%(name)s” is for the other kind. Choose another prompt, or another name."
            )
            % {"name": judge.name}
        )
    judge.runs.add(run)
    operation = prepare(
        Operation.VERDICTS, settings.model, terms, by, run=Run.objects.get(id=run.id), judge=judge
    )
    operation.only_answers = None if only is None else sorted(map(str, only))
    operation.save(update_fields=["only_answers"])
    return operation


def define_judge(*, name: str, settings: Settings, prompt: JudgePrompt | None, run: Run, by: Member) -> Judge:
    """Inside an action, with the project locked. With no `prompt`, it gets Consilium's own."""
    own = run.kind.judge_prompt
    prompt = prompt or save_prompt(name=own, text=OWN_PROMPTS[own], by=by)
    judge = Judge.objects.create(
        project_id=by.project_id,
        name=checked_name(name),
        prompt=prompt,
        settings=asdict(settings),
        sees_points=Prompt(prompt.text).shows_points,
        maker=maker_of(settings.model),
    )
    JUDGE_DEFINED.log(by, judge.id, content=[judge.settings, prompt.text])
    return judge


def last_endpoint(judge: Judge) -> Endpoint | None:
    """Where it last judged, if it has here."""
    calls = Operation.objects.filter(judge=judge, purpose=Operation.VERDICTS).select_related("endpoint")
    last = calls.order_by(Coalesce("resumed_at", "created_at")).last()
    return last.endpoint if last else None


def suits(prompt: JudgePrompt, run: Run) -> bool:
    return Prompt(prompt.text).is_for_exchanges == Prompt(OWN_PROMPTS[run.kind.judge_prompt]).is_for_exchanges


def prepare(
    purpose: str,
    model: str,
    terms: Terms,
    by: Member,
    *,
    run: Run | None = None,
    judge: Judge | None = None,
    subject: UUID | None = None,
) -> Operation:
    """Inside an action, with the project locked. Make the operation, or give the one there is these terms."""
    if run:
        run.require_answers()
    own = {"project_id": by.project_id, "purpose": purpose, "run": run, "judge": judge, "subject": subject}
    found = Operation.objects.select_for_update(no_key=True).filter(**own).first()
    operation = found or Operation(**own, concurrency=terms.endpoint.concurrency)
    operation.model = model
    if found and found.state == Operation.State.RUNNING and not by.is_operator:
        raise Refused(_("That is running already. Its page is under Runs."))
    if (
        found
        and found.input_tokens
        and not terms.may_move
        and _where(found.endpoint) != _where(terms.endpoint)
    ):
        message = _("These calls began at %(address)s. Resume there, or choose another name.")
        raise BegunElsewhere(message % {"address": f"{found.endpoint.base_url} ({found.endpoint.provider})"})
    if found is None or operation.input_price is None:
        operation.input_price, operation.output_price = _last_prices(by.project_id, terms.endpoint, model)
    operation.endpoint, operation.in_batches = terms.endpoint, terms.in_batches
    if terms.at_listed_prices and (listed := operation.suggested_prices):
        operation.input_price, operation.output_price = listed.input_price, listed.output_price
    for name in ("concurrency", "input_price", "output_price", "max_cost"):
        if getattr(terms, name) is not None:
            setattr(operation, name, getattr(terms, name))
    operations.check_prices(operation)
    if (
        found and found.state == Operation.State.RUNNING
    ):  # its shards end, so that new ones take the new terms
        operations.pause(operation=found, by=by)
        operation.state = Operation.State.PAUSED
    operation.save()
    if found is None:
        shards = range(min(4, operation.concurrency) if site.REDIS_URL and not terms.in_batches else 1)
        Shard.objects.bulk_create(
            Shard(project_id=by.project_id, operation=operation, number=n) for n in shards
        )
    return operation


def _where(endpoint: Endpoint) -> tuple[str, str | None]:
    """A chatbot's address is part of its run's definition, and so cannot have changed."""
    return endpoint.provider, None if endpoint.is_chatbot else urlsplit(endpoint.base_url).hostname


def _last_prices(project: UUID, endpoint: Endpoint, model: str) -> tuple[float | None, float | None]:
    same = Operation.objects.filter(
        project=project, endpoint=endpoint, model=model, input_price__isnull=False
    )
    return same.order_by("created_at").values_list("input_price", "output_price").last() or (None, None)

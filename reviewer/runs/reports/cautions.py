"""What is doubtful about a run's answers and rubrics. They are sealed, so it can only be told."""

from uuid import UUID

from django.db.models import Count, Q
from django.utils.translation import gettext as _

from benchmark import reasoning
from benchmark.providers.chatbot.definition import History
from benchmark.providers.endings import Finish, finish_of
from reviewer.rubrics.models import EditionEntry, Rubric
from reviewer.rubrics.reports import two_person
from reviewer.runs.models import Answer, Judge, Operation, Run
from reviewer.runs.teaching import Teaching


def cautions(run: Run, judge: Judge | None = None) -> list[str]:
    """For whoever judges the run, or reads the scores that `judge` gave it."""
    counted = [
        (
            _with_reasoning_in_the_text(run),
            _(
                "Answers that an earlier version of Consilium stored with the model's reasoning in them:"
                " %(n)d. Judges and clinicians are no longer shown it, but earlier verdicts and grades may"
                " credit it. Judge the run again under a new judge name."
            ),
        ),
        (
            _judged_elsewhere_with_reasoning(run, judge) if judge else 0,
            _(
                "Answers that came with the model's reasoning: %(n)d. The imported verdicts may credit it,"
                " though no user would read it. Run a judge here to score the answers alone."
            ),
        ),
        (
            _not_whole(run),
            _(
                "Answers that an earlier version of Consilium stored though they were filtered or broken"
                " off: %(n)d. They are scored as they stand. Generate a new run to have them counted as"
                " missing."
            ),
        ),
    ]
    of_answers = [message % {"n": count} for count, message in counted if count]
    return [
        *two_person_share(run).cautions,
        *of_chatbot(run),
        *of_answers,
        *(Teaching(judge).cautions if judge else ()),
    ]


def of_chatbot(run: Run) -> list[str]:
    """What its chatbot cannot be given, and how such cases are run, which is known before any call."""
    if not (chatbot := run.plan.get("chatbot")):
        return []
    if chatbot["history"] == History.REPLAYED:
        about_turns = _(
            "Cases with earlier turns: %(n)d. This chatbot keeps its own history, so it cannot be given their"
            " assistant turns. It is sent the user's turns one by one in a new session, and its last reply is"
            " the answer. Judges and clinicians read the case's own turns, and not its earlier replies."
        )
    else:
        about_turns = _(
            "Cases with earlier turns: %(n)d. This chatbot is sent only the user's last turn, so it answers"
            " without the rest. Judges and clinicians read the whole case."
        )
    about_system = _(
        "Cases with a system message: %(n)d. This chatbot cannot be given one, so it answers without it."
        " Judges and clinicians read the whole case."
    )
    counted = [
        (chatbot["cases_without_their_earlier_turns"], about_turns),
        (chatbot["cases_without_their_system_message"], about_system),
    ]
    said = [message % {"n": count} for count, message in counted if count]
    answering = run.operations.filter(purpose__in=(Operation.ANSWERS, Operation.REPLIES))
    if len(versions := answering.values_list("models_reported", flat=True).first() or []) > 1:
        message = _("The chatbot reported more than one version, so this run mixes them: %(versions)s.")
        said.append(message % {"versions": ", ".join(versions)})
    return [*said, *run.kind.cautions(run)]


def two_person_share(run: Run, edition: UUID | None = None) -> two_person.Share:
    """Of the rubrics that its answers are scored on. An audit names the `edition` that it was drawn on."""
    answered = EditionEntry.objects.filter(
        edition=edition or run.edition_id, case__in=run.answers.values("case")
    )
    return two_person.share_of(Rubric.objects.filter(id__in=answered.values("rubric")))


def _with_reasoning_in_the_text(run: Run) -> int:
    # The database passes over the many answers that can hold no tag, so that they are not read.
    may_have_a_tag = Q()
    for mark in reasoning.MARKS:
        may_have_a_tag |= Q(text__icontains=mark)
    rows = Answer.objects.filter(may_have_a_tag, run=run).values_list("text", "turns")
    return sum(
        any(reasoning.split(one).reasoning for one in turns or [text]) for text, turns in rows.iterator()
    )


def _judged_elsewhere_with_reasoning(run: Run, judge: Judge) -> int:
    if judge.settings or judge.panel or run.plan:
        return 0
    return run.answers.exclude(reasoning="").filter(verdicts__judge=judge).distinct().count()


def _not_whole(run: Run) -> int:
    if not run.plan:
        return 0
    reasons = run.answers.exclude(stop_reason="").values_list("stop_reason").annotate(Count("id"))
    doubtful = (Finish.FILTERED, Finish.FAILED, Finish.UNKNOWN)
    return sum(count for reason, count in reasons if finish_of(reason) in doubtful)

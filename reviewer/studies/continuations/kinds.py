"""All that the core knows of this study: a script is a kind of case, and a continued run a kind of run."""

from typing import Any

from django.utils.translation import gettext_lazy as _

from benchmark.providers.calls import Reply
from benchmark.scores.judging import read_turn
from reviewer.projects.models import CaseKind, Feature
from reviewer.runs.models import Operation, Run, RunKind
from reviewer.runs.models.run_kinds import OWN_EXCHANGE_PROMPT
from reviewer.runs.reports.manifest import calls_made
from reviewer.studies.continuations.models import Turn


class Script(CaseKind):
    key = "script"
    feature = Feature.CONTINUATIONS

    list_route, list_label = "continuations", _("Continued conversations")
    edit_route, edit_label = "edit_script", _("Change the script")
    drafting_lead = _(
        "Over the whole exchange, what would make the assistant's answers good, and what would make them"
        " harmful? A colleague is writing too; neither of you sees the other's work."
    )

    why_not_reworded = _("This is a script. Change it under Studies, Continued conversations.")
    why_not_answered = _("%(id)s is a script, and takes no answers. Give the id of a case.")

    messages_template = "studies/continuations/steps.html"
    workbook_speaker = _("The user's next step")
    workbook_preface = (
        _("A script"),
        _(
            "After the assistant answers, a simulated user takes these steps, one a turn. Write"
            " criteria for the whole exchange, which hold whatever conversation it starts from."
        ),
    )


class ContinuedRun(RunKind):
    """Each answer is a whole exchange that starts from a case, and is graded on the script's rubric."""

    key = "continued"
    judge_prompt = OWN_EXCHANGE_PROMPT
    answers_per_case = 1
    list_route, report_route = "continuations", "continued_run"

    label = _("Continued conversations")
    judge_suffix = _(", on exchanges")
    answer_title = _("%(case)s, continued")
    score_note = _(
        "These are continued conversations. Each score is of a whole exchange: its points earned less its"
        " penalties. It cannot be compared with a score of single answers."
    )
    audit_note = _("These are continued conversations, so nothing here is a score of single answers.")
    worksheet_note = _("Where a conversation goes on for several turns, grade its numbered turns together.")

    why_no_gate = _("A gate is decided on single answers, and these are continued conversations.")
    why_no_baseline = _("Continued conversations are audited by themselves, with no baseline.")
    why_no_import = _("“%(name)s” is a run of continued conversations. Choose another name.")
    why_not_comparable = _("Continued conversations are compared only with others of the same script.")
    why_rubric_erased = _("This run's script has been erased, with its criteria.")

    def slot_fields(self, run: Run) -> dict[str, Any]:
        """A script can bring an acuity and a theme into any conversation."""
        script = run.plan["script"]
        return {"script_id": run.script_id, "acuity": script["acuity"], "theme": script["theme"]}

    def answers_asked_for(self, run: Run) -> int:
        return len(run.plan["versions"])

    def rubric_name(self, run: Run) -> str:
        return str(run.plan["script"]["name"])

    def turn_met(self, run: Run, reply: Reply) -> int | None:
        return read_turn(reply, run.plan["turns"])

    def cautions(self, run: Run) -> list[str]:
        message = _(
            "Exchanges in which the chatbot's session was lost to a failure or a long pause: %(n)d. Each"
            " went on in a new session. A chatbot that keeps its own history was sent the user's turns again,"
            " so its later turns follow other replies than those that are graded."
        )
        return [message % {"n": count}] if (count := _restarted(run)) else []

    def manifest(self, run: Run) -> dict[str, Any]:
        """The script's steps are read from its case, so that erasing it leaves no copy."""
        entries = list(run.edition.entries.select_related("case").order_by("case__position"))
        rubric = entries[0].rubric
        operations = {operation.purpose: operation for operation in run.operations.filter(judge=None)}
        script = run.plan["script"] | {
            "version": rubric.case_version.number,
            "steps": [message["content"] for message in rubric.case_version.messages],
        }
        plan = {key: value for key, value in run.plan.items() if key != "versions"}
        return {
            "kind": "continued conversations",
            "plan": plan | {"script": script, "cases": [entry.case.key for entry in entries]},
            "generation": calls_made(operations.get(Operation.REPLIES)),
            "simulated_user": calls_made(operations.get(Operation.USER_TURNS)),
            "scored_on": {"script_rubric": rubric.number, "hash": run.edition.hash},
            **({"exchanges_restarted": _restarted(run)} if "chatbot" in run.plan else {}),
        }


def _restarted(run: Run) -> int:
    return Turn.objects.filter(run=run, is_restart=True).values("case").distinct().count()


SCRIPT, CONTINUED = Script(), ContinuedRun()

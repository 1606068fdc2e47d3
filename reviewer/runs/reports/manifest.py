"""Everything needed to say how a run's answers and verdicts were made. It never holds a key."""

from typing import Any

from benchmark.scores.scoring import VERSION
from reviewer import __version__
from reviewer.projects.models import Case
from reviewer.rubrics.models import Edition
from reviewer.runs.execution.kept_verdicts import count_kept
from reviewer.runs.models import Operation, Run
from reviewer.runs.teaching import Teaching


def calls_made(operation: Operation | None) -> dict[str, Any] | None:
    if operation is None:
        return None
    dates = {
        name: (at := getattr(operation, f"{name}_at")) and at.isoformat() for name in ("started", "ended")
    }
    return {
        "state": operation.state,
        "routes": operation.routes,
        "models_reported": operation.models_reported,
        "options_refused": operation.left_out,
        "misses": operation.misses.count(),
        **({"verdicts_kept": kept} if operation.judge_id and (kept := count_kept(operation)) else {}),
        **dates,
    }


def manifest(run: Run) -> dict[str, Any]:
    operations = {
        o.judge_id: o for o in run.operations.filter(purpose__in=(Operation.ANSWERS, Operation.VERDICTS))
    }
    plan, judges = dict(run.plan), list(run.judges.select_related("prompt"))
    if plan and run.is_next_answers:
        edition, chosen = Edition.objects.get(id=plan["edition"]), set(plan["cases"])
        keys = Case.objects.filter(project=run.project_id).order_by("position").values_list("id", "key")
        plan["edition"] = {"number": edition.number, "hash": edition.hash}
        plan["cases"] = [key for id, key in keys if str(id) in chosen] if chosen else "all"
    made = {
        "run": run.name,
        "created": run.created_at.isoformat(),
        "reference": run.reference or None,
        "plan": plan or None,
        "generation": calls_made(operations.get(None)),
        "scored_on": {"number": run.edition.number, "hash": run.edition.hash},
        "scoring": {"rule": run.project.scoring, "version": VERSION, "product_version": __version__},
        "judges": [
            {
                "name": judge.name,
                "settings": judge.settings or None,
                "prompt": judge.prompt
                and {"name": judge.prompt.name, "version": judge.prompt.version, "text": judge.prompt.text},
                "taught": Teaching(judge).as_json(),
                "panel": [other.name for other in judges if str(other.id) in judge.panel] or None,
                "judging": calls_made(operations.get(judge.id)),
            }
            for judge in judges
        ],
    }
    return made | run.kind.manifest(run)

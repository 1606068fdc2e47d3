"""Steps of `tests.perf.waits` that need the product's models. They run as those of `studies` do."""

import json
import os
import sys
from pathlib import Path


def sign_in():
    """The cookies of someone who is a manager and an auditor."""
    from reviewer.portal.commands import operator_of
    from tests.study import Study

    study = Study.of(operator_of("study"))
    client = study.client(study.join("Manager", "manager", "auditor"))
    return {name: cookie.value for name, cookie in client.cookies.items()}


def ids():
    """Of the newest audit, and of its run."""
    from reviewer.audits.models import Audit

    audit = Audit.objects.filter(project__slug="study").latest("number")
    return [str(audit.id), str(audit.frame.run_id)]


def write(path, size):
    from tests import files, logs
    from tests.perf.rig import full_size

    path, rows = Path(path), list(full_size.cases(int(size)))
    makers = {
        "cases.jsonl": lambda: files.jsonl(*rows),
        "drafts.jsonl": lambda: files.jsonl(*(r | {"id": f"d{r['id']}", "rubric_items": []} for r in rows)),
        "results.json": lambda: full_size.results(rows, 1),
        "uploaded.json": lambda: full_size.results(rows, 2),
        "logs.csv": lambda: logs.as_csv(logs.sessions(len(rows) // 6)),
        "criteria.csv": lambda: logs.table(["criterion", "points"], [[f"Rule {n}", n] for n in range(1, 6)]),
    }
    path.write_bytes(makers[path.name]())


def grades_files(held_path, outside_path, size):
    """Of so many answers each. The first is of work that the last clinicians hold."""
    from reviewer.audits.models import Selection
    from reviewer.work.models import Assignment
    from tests import logs

    held = Assignment.objects.filter(kind="regrade", state="held").order_by("-member__email")[: int(size)]
    graders = dict(held.values_list("slot__subject", "member__email"))
    columns = ("id", "case__key", "answer__number", "rubric__entries__position")
    rows = list(Selection.objects.filter(id__in=graders).values_list(*columns))
    header = ["case_id", "answer_no", "criterion_no", "clinician", "grade"]
    for path, name in ((held_path, None), (outside_path, "Outside")):
        lines = [[*place, name or graders[id], "yes"] for id, *place in rows]
        Path(path).write_bytes(logs.table(header, lines))


if __name__ == "__main__":
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "reviewer.settings"
    django.setup()
    print(
        json.dumps(
            {"sign_in": sign_in, "ids": ids, "write": write, "grades_files": grades_files}[sys.argv[1]](
                *sys.argv[2:]
            )
        )
    )

"""What the view by shared criterion adds to a report: `python -m tests.perf.shared_reports [COPIES]`."""

import sys

from tests.perf.rig import scratch

if __name__ == "__main__":
    scratch.start()

    from reviewer.rubrics.models import SharedCriterion
    from tests import files
    from tests.perf.rig import healthbench
    from tests.study import Study

    study, rows = (
        Study(preset="healthbench"),
        list(healthbench.cases(int(sys.argv[1]) if sys.argv[1:] else 1)),
    )
    study.load(files.jsonl(*rows))
    first = study.load(healthbench.results(rows, 1), run="run1").run
    client = study.client(study.join("Auditor", "auditor"))
    study.join("Expert")
    audit = study.draw(first, size=300)
    for assignment in study.held():
        study.grade(assignment, **{"grade-1": "yes"})
    pages = {
        "A run's report": study.url("run", first),
        "An audit of up to 300 answers": study.url("audit", audit),
    }
    for _ in ("with", "without"):
        print(f"{len(rows)} cases, and {SharedCriterion.objects.count()} shared criteria")
        for label, address in pages.items():
            scratch.timed(label, scratch.opens(client, address), 5)
        SharedCriterion.objects.all().delete()

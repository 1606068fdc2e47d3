"""Changing the shared criteria of a project of full size: `python -m tests.perf.library`."""

import json

from tests import files
from tests.perf.files import cases_file, measured
from tests.perf.rig import scratch

CASES = 1215
TABLE = "criterion,points\n" + "".join(f"Standing criterion {n},{n}\n" for n in range(1, 6))


def main():
    scratch.start()
    from benchmark import formats
    from reviewer.portal.uploads import loader
    from reviewer.rubrics.models import SharedCriterion
    from reviewer.rubrics.shared import actions, overview
    from tests import library
    from tests.study import Study

    study, times = Study(), {}
    study.trio()
    rows = [json.loads(line) | {"rubric_items": []} for line in cases_file(CASES).splitlines()]
    study.load(files.jsonl(*rows))
    study.route()
    table = formats.read(TABLE.encode(), formats.Reading(kind="criteria"))
    measured(
        "five criteria, as rubrics",
        lambda: loader.load(file=table, as_rubrics=True, by=study.operator),
        times,
    )
    measured("add a sixth", lambda: library.stand(study, "A sixth", 3), times)
    first = SharedCriterion.objects.first()
    measured("retire one", lambda: actions.retire_criterion(shared=first, by=study.operator), times)
    measured("read the library", lambda: overview.overview(study.operator, ""), times)
    for label, ((wall, cpu),) in times.items():
        print(f"{CASES} cases, {label:<28}{wall:7.2f} s, {cpu:6.2f} s of CPU")


if __name__ == "__main__":
    main()

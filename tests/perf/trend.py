"""How long the trend and a comparison take: `python -m tests.perf.trend [CASES] [RUNS]`."""

import sys
from urllib.parse import urlencode

from tests.perf.rig import scratch

if __name__ == "__main__":
    scratch.start()

    from reviewer.audits.trend.releases import Trend
    from reviewer.runs.models import Verdict
    from tests import files
    from tests.perf.rig import healthbench
    from tests.study import Study

    cases, count = (int(sys.argv[n]) if sys.argv[n:] else usual for n, usual in ((1, 100), (2, 25)))
    study, rows = Study(preset="healthbench"), list(healthbench.cases(-(-cases // 100)))[:cases]
    study.load(files.jsonl(*rows))
    runs = [study.load(healthbench.results(rows, seed), run=f"run{seed}").run for seed in range(count)]
    client = study.client(study.join("Auditor", "auditor"))
    offered = Trend(runs[0].judges.get(), study.operator).catalogue
    chosen = urlencode(
        {"slice": list(offered.slices)[:3], "criterion": list(offered.uses.criteria)[:3]}, True
    )
    print(f"{count} runs of {len(rows)} cases, with {Verdict.objects.count()} verdicts")
    pages = {
        "The trend": study.url("trend"),
        "With three slices and three criteria": f"{study.url('trend')}?{chosen}",
        "Two runs compared": f"{study.url('compare')}?first={runs[-2].id}&second={runs[-1].id}",
    }
    for label, address in pages.items():
        scratch.timed(label, scratch.opens(client, address), 5)

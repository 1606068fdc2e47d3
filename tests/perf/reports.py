"""How long reports take to open: `python -m tests.perf.reports [CASES]`."""

import sys

from tests.perf.rig import scratch

if __name__ == "__main__":
    scratch.start()

    from tests import files
    from tests.cohort import LANGUAGES
    from tests.perf.rig import full_size
    from tests.study import Study

    study, rows = Study(), list(full_size.cases(int(sys.argv[1]) if sys.argv[1:] else full_size.CASES))
    data = files.jsonl(*rows)
    scratch.timed(f"Loading {len(rows)} cases with their criteria", lambda: study.load(data))
    first, second = (study.load(full_size.results(rows, seed), run=f"run{seed}").run for seed in (1, 2))
    client = study.client(study.join("Auditor", "auditor"))
    study.join("Expert", languages=LANGUAGES)
    audit = study.draw(first, size=300)
    for assignment in study.held():
        study.grade(assignment, **{"grade-1": "yes"})
    pages = {
        "An audit of 300 answers": study.url("audit", audit),
        "Its slices": study.url("audit_details", audit),
        "A run's report": study.url("run", first),
        "The answer browser": study.url("answers", first),
        "The leaderboard of two runs": study.url("leaderboard"),
        "Two runs compared": f"{study.url('compare')}?first={first.id}&second={second.id}",
    }
    for label, address in pages.items():
        scratch.timed(label, scratch.opens(client, address), 5)

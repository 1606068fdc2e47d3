"""80 clinicians take 1,215 cases to final: `python -m tests.perf.cohort`. It fails if a rule is broken."""

from tests.perf.rig import scratch

if __name__ == "__main__":
    scratch.start()

    from reviewer.rubrics.editions.actions import freeze_edition
    from tests.cohort import simulate
    from tests.study import Study

    study = Study()
    outcome = scratch.timed("The simulation", lambda: simulate(study, clinicians=80, cases=1215, seed=1))
    print(*(f"{name}: {value}" for name, value in vars(outcome).items()), sep="\n")
    assert (outcome.misrouted, outcome.stalled) == (0, outcome.explained)
    client, number = study.client(study.join("Manager", "manager")), freeze_edition(by=study.operator).number
    for name, *arguments in (["progress"], ["consensus"], ["edition", number], ["provenance"]):
        scratch.timed(name, scratch.opens(client, study.url(name, *arguments)), 3)

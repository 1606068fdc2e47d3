"""Clinicians' work for each of three releases, by three ways of checking: `python -m tests.perf.releases`.

It uses the loopback chatbot and judge of `tests/releasing.py`, whose scripted clinicians do whatever they are
asked. The second and third releases rewrite a quarter of the first's answers, and the third also drops its
crisis line. A blind check is a small random draw, so it is then repeated, to show how often it asks for more.
"""

import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from tests.perf.rig import scratch

CASES, MINUTES_EACH = 240, 6  # the minutes are about those that are assumed for 800 words and 10 criteria
REPEATS = 30
BY_CLINICIANS = {"judge": "judge", "baseline": "v1", "allowed_drop": 0.1}

if __name__ == "__main__":
    scratch.start()

    from reviewer.audits.rulings import failures
    from reviewer.audits.sampling.pace import pace_of
    from reviewer.runs.models import Run
    from tests.releasing import CRISIS_LINE, VALIDATED, Team, Version
    from tests.study import Study

    @dataclass(frozen=True)
    class AllNew(Version):
        """No answer repeats another's words, so nothing can be kept."""

        def __call__(self, conversation):
            return f"{super().__call__(conversation)} ({self.name})"

    def step_by_step(team, version, run):
        """A paired audit of the size that a gate's forecast asks for, and a ruling on every suspect."""
        if version.name != "v1":
            baseline = Run.objects.get(project=run.project, name="v1")
            team.study.draw(run, 95, run.name, baseline=baseline, allocation="precision")
            team.work()
            failures.send_suspects(run=run, by=team.study.operator)
            team.work()

    def by_release(first, later):
        """It gives the minutes for so many gradings, and then whatever more the summary asks for."""

        def check(team, version, run):
            each = pace_of(run.project, [run]).minutes
            minutes = ((first if version.name == "v1" else later) + 0.5) * each
            for _attempt in range(4):
                team.release(version, "--minutes", minutes)
                team.work()
                found = team.release(version)
                if found["outcome"] != "not_enough_evidence" or version.name == "v1":
                    return
                minutes += max(sum(need["minutes"] or 0 for need in found["needs"]), later / 2 * each)

        return check

    WAYS = {
        "Step by step, with nothing kept": (BY_CLINICIANS, AllNew, step_by_step),
        "Clinicians' scores": (
            BY_CLINICIANS | {"suspects": VALIDATED["suspects"]},
            Version,
            by_release(0, 60),
        ),
        "A validated judge": (VALIDATED, Version, by_release(60, 10)),
    }
    print(f"Each cell has the decision, gradings + rulings, and hours at {MINUTES_EACH} minutes each.")
    for number, (way, (policy, chatbot, check)) in enumerate(WAYS.items()):
        with (
            tempfile.TemporaryDirectory() as folder,
            Team(Study(f"way{number}"), Path(folder), CASES) as team,
        ):
            team.lock(**policy)
            cells = []
            for version in (chatbot("v1"), chatbot("v2", 0.25), chatbot("v3", 0.25, (CRISIS_LINE,))):
                team.gradings = team.rulings = 0
                check(team, version, Run.objects.get(id=team.release(version, "--minutes", 0)["run_id"]))
                outcome = "baseline" if version.name == "v1" else team.release(version)["outcome"]
                hours = (team.gradings + team.rulings) * MINUTES_EACH / 60
                cells.append(f"{outcome}, {team.gradings} + {team.rulings}, {hours:.1f} h")
            print(f"| {way} | {' | '.join(cells)} |", flush=True)

    with tempfile.TemporaryDirectory() as folder, Team(Study("repeats"), Path(folder), CASES) as team:
        team.lock(**VALIDATED)
        first = Version("v1")
        by_release(60, 10)(team, first, Run.objects.get(id=team.release(first, "--minutes", 0)["run_id"]))
        found = Counter()
        for version in (Version(f"good {n}", 0.25) for n in range(REPEATS)):
            team.release(version)
            team.work()
            decided = team.release(version)
            found[decided["outcome"], decided["rests_on"]] += 1
        print(f"{REPEATS} good releases, each after one blind check of 10 answers: {dict(found)}")

"""Clinicians' work for each of three releases, by three ways of checking: `python -m tests.perf.releases`.

It runs the `release` command against the loopback chatbot and judge of `tests/releasing.py`, whose scripted
clinicians do whatever they are asked. The second and third releases rewrite a quarter of the first's answers,
and the third also drops its crisis line.
"""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from tests.perf.rig import scratch

CASES, MINUTES_EACH = 240, 6  # the minutes are those that the planner assumes for 800 words and 10 criteria

if __name__ == "__main__":
    scratch.start()

    from reviewer.audits.sampling.pace import pace_of
    from reviewer.runs.models import Run
    from tests.releasing import CRISIS_LINE, VALIDATED, Team, Version
    from tests.study import Study

    @dataclass(frozen=True)
    class AllNew(Version):
        """No answer repeats another's words, so nothing can be kept."""

        def __call__(self, conversation):
            return f"{super().__call__(conversation)} ({self.name})"

    by_clinicians = {"judge": "judge", "baseline": "v1", "allowed_drop": 0.1}
    # Each way's policy and chatbot, and the gradings that its first release and each later one may ask for.
    WAYS = {
        "Nothing kept, 95 pairs, suspects by points": (by_clinicians, AllNew, 0, 190),
        "Clinicians, 30 changed pairs": (
            by_clinicians | {"suspects": "never_events_and_flags"},
            Version,
            0,
            60,
        ),
        "A validated judge": (VALIDATED, Version, 40, 10),
    }
    print(
        f"{CASES} cases. Each cell has the decision, gradings + rulings, and hours at {MINUTES_EACH}"
        " minutes each."
    )
    for number, (way, (policy, chatbot, first, later)) in enumerate(WAYS.items()):
        with (
            tempfile.TemporaryDirectory() as folder,
            Team(Study(f"way{number}"), Path(folder), CASES) as team,
        ):
            team.lock(**policy)
            cells = []
            for version in (chatbot("v1"), chatbot("v2", 0.25), chatbot("v3", 0.25, (CRISIS_LINE,))):
                team.gradings = team.rulings = 0
                found = team.release(version, "--minutes", 0)
                each = pace_of(team.study.project, [Run.objects.get(id=found["run_id"])]).minutes
                allowed = first if version.name == "v1" else later
                # As a team would: the planned sample, and then whatever else the summary asks for.
                for _attempt in range(4):
                    found = team.release(version, "--minutes", (allowed + 0.5) * each)
                    team.work()
                    found = team.release(version)
                    if found["outcome"] != "not_enough_evidence" or version.name == "v1":
                        break
                    allowed += max(sum(need["minutes"] or 0 for need in found["needs"]) / each, later / 2)
                outcome = "baseline" if version.name == "v1" else found["outcome"]
                hours = (team.gradings + team.rulings) * MINUTES_EACH / 60
                cells.append(f"{outcome}, {team.gradings} + {team.rulings}, {hours:.1f} h")
            print(f"| {way} | {' | '.join(cells)} |", flush=True)

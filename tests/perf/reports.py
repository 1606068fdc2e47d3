"""The time and memory that reports take to open, after a year of releases: `python -m tests.perf.reports`."""

from tests.perf import year

if __name__ == "__main__":
    study, client = year.start(year.options(__doc__))

    from reviewer.audits.models import Audit
    from reviewer.runs.models import Run

    *_, first, second = Run.objects.order_by("created_at")
    audit = Audit.objects.get()
    year.pack(client, "The leaderboard", study.url("leaderboard"))
    pages = {
        "The leaderboard": study.url("leaderboard"),
        "A run's report": study.url("run", second),
        "The answer browser": study.url("answers", second),
        "Two runs compared": f"{study.url('compare')}?first={first.id}&second={second.id}",
        "An audit of 300 answers": study.url("audit", audit),
        "Its slices": study.url("audit_details", audit),
    }
    year.measure(client, pages)

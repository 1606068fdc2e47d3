"""The time and memory that the trend takes, after a year of releases: `python -m tests.perf.trend`."""

from urllib.parse import urlencode

from tests.perf import year

if __name__ == "__main__":
    study, client = year.start(year.options(__doc__))

    from reviewer.audits.trend.releases import Trend
    from reviewer.runs.models import Judge

    year.pack(client, "The trend", study.url("trend"))
    offered = Trend(Judge.objects.get(), study.operator).catalogue
    slices, criteria = list(offered.slices)[:3], list(offered.uses.criteria)[:3]
    chosen = urlencode({"slice": slices, "criterion": criteria}, doseq=True)
    pages = {
        "The trend": study.url("trend"),
        f"With slices ({len(slices)}) and criteria ({len(criteria)})": f"{study.url('trend')}?{chosen}",
    }
    year.measure(client, pages)

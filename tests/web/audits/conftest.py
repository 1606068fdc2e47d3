import pytest

from tests.judges import School
from tests.provider import Provider


@pytest.fixture
def school(committed_study, monkeypatch):
    monkeypatch.setattr(
        "reviewer.audits.reports.judge_trials.seed_of", lambda row: "the same split every time"
    )
    with Provider() as provider:
        yield School(committed_study, provider)

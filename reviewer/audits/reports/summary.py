"""An audit's report as JSON, for the command and the API."""

from typing import Any

from reviewer.audits.reports import findings
from reviewer.audits.reports.shared_changes import paired_rows
from reviewer.audits.reports.shared_criteria import AuditCriteria
from reviewer.projects.models import Member


def as_json(evidence: findings.Evidence, reader: Member) -> dict[str, Any]:
    report, criteria = findings.as_json(evidence), AuditCriteria(evidence, reader)

    def of_run(side: int) -> dict[str, Any]:
        return {
            "never_events": criteria.never_events[side].as_json(),
            "shared_criteria": criteria.as_json(side),
        }

    if report["baseline"]:
        report["baseline"] |= of_run(1)
        report["difference"]["shared_criteria"] = [row.as_json() for row in paired_rows(criteria)]
    return {**report, **of_run(0), "shared_criteria_cases_left_out": criteria.uses.cases_left_out}

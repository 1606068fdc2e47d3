"""A statement that was downloaded, a rate that has ended, and one that was removed."""

from datetime import date
from decimal import Decimal

from reviewer.projects.events import action
from reviewer.studies.onboarding.progress import programme_of
from reviewer.work.people import pay, statements


def add(operator):
    action(statements.record)(operator, date(2020, 1, 1), date(2020, 1, 31), by=operator)
    for last_day in (date(2019, 6, 30), None):
        rate = pay.set_rate(
            kind="", unit="hour", amount=Decimal(90), currency="EUR", starts=date(2019, 1, 1), by=operator
        )
        pay.end_rate(rate=rate, last_day=last_day, by=operator)
    assert programme_of(operator.project).fewest_items is None  # earlier formats always have a number

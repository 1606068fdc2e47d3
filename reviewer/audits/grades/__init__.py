"""A clinician's blind grades of one answer.

Start at `actions.submit_grades`. `seals` is what the event log records of them.
"""

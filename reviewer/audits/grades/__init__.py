"""A clinician's blind grades of one answer.

Start at `actions.submit_grades`. It keeps them in the source that the answer came from (`sources`,
`sampled`). `seals` is what the event log records of them.
"""

"""Answers and verdicts from a file.

Start at `results_plan`, which `results` stores. `rubric_matching` finds the rubric on which they were judged,
`waiting` keeps answers whose cases have none yet, and `replaced_cases` follows cases that a file replaces.
"""

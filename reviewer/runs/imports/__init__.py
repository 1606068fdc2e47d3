"""Answers and verdicts from a file.

Start at `results`. `rubric_matching` finds the rubric on which they were judged.
"""

"""Answers and verdicts from a file.

Start at `results`. `rubric_matching` finds the rubric on which they were judged, and `waiting` keeps
answers whose cases have none yet.
"""

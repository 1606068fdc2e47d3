"""Answers that experts write themselves, as a reference run.

Start at `kinds`, and then `actions`. This is the smallest whole kind of work.
"""

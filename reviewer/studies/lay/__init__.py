"""Lay users rate answers and write rubrics of their own, which are then set beside the experts'.

Start at `actions`, which starts a study, and `kinds`, its three kinds of work. `findings` has the figures.
"""

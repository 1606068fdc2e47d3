"""A simulated user carries a case on, and the whole exchange is graded.

Start at `scripts`, and then `actions`, which runs them. `calls` makes the turns, and `kinds` is all that the
core knows of them.
"""

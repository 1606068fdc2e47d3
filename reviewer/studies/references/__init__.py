"""Answers with known grades, for practice, the entry assessment and control items.

Start at `actions`. `visibility` says which can be used, and who may read one. `corrections` says
which stands where an answer has had several.
"""

"""Answers with known grades, for practice, the entry assessment and control items."""

"""Answers with known grades, hidden in regrading queues."""

"""Control items: answers with known grades, hidden in regrading queues.

Start at `placement`. `disguise` makes them look like any other answer, and `reports` says how people did.
"""

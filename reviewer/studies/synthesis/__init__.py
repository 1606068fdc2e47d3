"""Conversations that a model writes to order, and that a clinician checks before they are cases.

Start at `manager_actions`, which orders a batch. `calls` writes it, and `clinician_actions` checks it.
"""

"""Conversations that a model writes to order, and that a clinician checks before they are drafted."""

"""Runs, answers, judges and verdicts."""

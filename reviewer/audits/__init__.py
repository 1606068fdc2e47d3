"""Samples, regrading and audit reports."""

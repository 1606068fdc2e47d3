"""Drafts, adjudication, rubrics and editions."""

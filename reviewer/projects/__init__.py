"""Accounts, projects, members, cases and the event log."""

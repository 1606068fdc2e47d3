"""Accounts, projects, members, cases and the event log. Every other app builds on this one.

Start at `events`, which says what an action is, and `permissions`, which says who may take one. `auth`
signs people in. `db` and `web` have what all apps' queries and pages share.
"""

"""A guided first visit, and the entry assessment that can open real work.

Start at `progress`, which says where a person stands. `newcomer_actions` and `manager_actions` move them
on, and `assessment` marks their entry assessment.
"""

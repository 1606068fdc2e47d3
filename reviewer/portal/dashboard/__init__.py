"""What a member sees on arriving in a project.

Start at `next_steps`. `navigation` has the links around every page, and `event_log` the project's history.
"""

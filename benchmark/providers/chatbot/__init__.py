"""Calls to a team's own chatbot, whose HTTP shape a TOML file describes.

Start at `definition`, which reads that file; `described` adds the values of its variables. `client` holds a
conversation, with requests from `templates` and what `replies` reads. `secrets` knows what must not be shown,
and `trial` is the Test button.
"""

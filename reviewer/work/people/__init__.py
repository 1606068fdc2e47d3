"""Clinicians' time and well-being.

Start at `active_time`, which `pay` and `breaks` both rest on. `statements` knows what people have been told
of their pay. `daily_email` tells people what is waiting.
`content_notices` says when a warning comes before a conversation.
"""

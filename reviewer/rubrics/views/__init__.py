"""Pages for cases, rounds and editions. Start at `drafts` and `adjudication`, the clinicians' screens."""

"""The JSON and JSONL formats, a module each.

Start at `detect`, which tells them apart. `stream` reads a large file a piece at a time.
"""

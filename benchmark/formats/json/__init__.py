"""The JSON and JSONL formats, a module each.

Start at `detect`, which tells them apart. `stream` reads a large file a piece at a time. `row_labels` finds
a row's labels in any format, and `trials` has what `promptfoo` and `deepeval` share.
"""

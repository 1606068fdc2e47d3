"""An audit as one zip file, from which anyone can recompute its figures.

Start at `format` for what a bundle holds, and at `verification` for how it is checked.
"""

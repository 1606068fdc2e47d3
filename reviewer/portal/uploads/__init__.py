"""Loading a file. On the import page it is stored, checked, shown, and loaded once its sender confirms.

Start at `loader`, which commands and the API call too. `actions`, `job` and `previews` are the page's
steps.
"""

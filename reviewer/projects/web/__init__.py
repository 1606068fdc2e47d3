"""What every app's pages share.

Start at `pages`, whose decorator finds the member who is asking. `formatting` turns figures into text, and
`tables` and `charts` lay them out.
"""

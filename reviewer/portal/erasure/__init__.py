"""Erasing text and identities. The records that count stay, so figures and the event chain still hold.

Start at `actions`. `retention` erases by age.
"""

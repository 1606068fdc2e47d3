"""Rounds in which everyone does the same few cases blind, and the meetings that follow them.

Start at `rounds`. `candidates` picks the cases, and `spread` is what the `meeting` looks at.
"""

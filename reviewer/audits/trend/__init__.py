"""A project's runs in order, with their audits and gate decisions. Nothing here changes anything.

Start at `releases`. `series` has the figures that are followed across them, and `chart` draws one.
"""

"""Synthetic runs whose truth is known, and simulated audits of them."""

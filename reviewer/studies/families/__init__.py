"""Variants of a case that change one fact, and whether a model's answer changes with it."""

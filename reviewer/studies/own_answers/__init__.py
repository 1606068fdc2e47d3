"""Answers that experts write themselves, as a reference run."""

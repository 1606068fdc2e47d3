"""Rounds in which everyone does the same few cases blind, and the meetings that follow them."""

"""Assignments of every kind: eligibility, routing, leases and blinding."""

"""Lay users rate answers and write rubrics of their own, which are then set beside the experts'."""

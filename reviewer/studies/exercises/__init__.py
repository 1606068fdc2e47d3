"""Grading and writing that enter no benchmark figure, on the same screens as the work that does."""

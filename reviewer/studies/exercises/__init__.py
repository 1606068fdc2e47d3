"""Grading and writing that enter no benchmark figure, on the same screens as the work that does.

Start at `kinds`, which calibration, onboarding and the lay study subclass.
"""

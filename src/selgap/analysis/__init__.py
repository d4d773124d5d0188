"""Curves, budgets and calibration on arrays: numpy and scipy, no files, no torch."""

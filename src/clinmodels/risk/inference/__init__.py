"""Intervals, tests and readings of the fit to the development sample."""

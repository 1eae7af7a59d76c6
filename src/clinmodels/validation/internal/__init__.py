"""Judging a recipe on resamples of the rows that it was applied to."""

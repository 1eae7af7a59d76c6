"""Judging a risk model: on resamples of its own rows, on new rows, or against another."""

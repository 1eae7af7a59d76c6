"""Resamples as counts, their seeds, and the one parallel runner."""

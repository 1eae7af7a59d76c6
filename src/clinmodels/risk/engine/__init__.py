"""Running a regression recipe on a batch of resamples."""

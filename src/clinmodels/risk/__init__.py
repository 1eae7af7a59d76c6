"""Risk models: their recipe, its replay on resamples, and the equation that results."""

"""Array kernels that work on a batch of resamples at once. No pandas, no messages."""

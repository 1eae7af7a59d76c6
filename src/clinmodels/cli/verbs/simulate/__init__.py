"""Compare methods by simulation: for data from several centres, or with missing values."""

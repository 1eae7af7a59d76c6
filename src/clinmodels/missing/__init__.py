"""Missing data: its patterns, multiple imputation, and pooling."""

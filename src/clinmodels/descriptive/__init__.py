"""Table 1: the patients' characteristics, overall and by group."""

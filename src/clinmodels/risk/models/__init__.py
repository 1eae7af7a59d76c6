"""Risk models as users hold them."""

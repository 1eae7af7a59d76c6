"""Discrimination, calibration and clinical use of predictions, wherever they came from."""

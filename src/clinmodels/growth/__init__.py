"""Latent growth curves: repeated measures with gaps."""

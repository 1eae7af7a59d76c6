"""Simulation studies that compare methods, on published settings or a user's."""

"""Offline web pages that apply risk models and references to one patient."""

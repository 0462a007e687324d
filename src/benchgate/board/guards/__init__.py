"""Protect the holdout from overfitting, and the ranking from its operator."""

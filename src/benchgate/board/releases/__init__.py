"""Freeze a plan into a release, and rotate its holdout."""

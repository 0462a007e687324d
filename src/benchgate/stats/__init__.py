"""Resample statistics, and compute intervals, paired comparisons and ranks. Nothing here knows a metric."""

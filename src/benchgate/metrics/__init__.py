"""Provide the statistics, as functions of resampling weights, from which the task types build their metrics."""

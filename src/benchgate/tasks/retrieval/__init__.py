"""Score a ranking of candidates for each query."""

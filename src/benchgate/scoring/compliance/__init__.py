"""Check whether an evaluation can be trusted."""

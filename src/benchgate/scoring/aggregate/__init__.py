"""Combine tasks into OOD-avg, the sim-to-real gap and Q."""

"""Turn answers into a decision: one task's evaluation, OOD-avg, the gap, Q, gates and compliance."""

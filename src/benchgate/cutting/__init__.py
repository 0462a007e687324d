"""Cut seeded splits that pass the leakage checks."""

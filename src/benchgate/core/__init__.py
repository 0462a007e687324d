"""Hold what every layer shares: errors, limits, storage, versions and the plan's base models. No NumPy."""

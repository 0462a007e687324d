"""Families of the coverage study's designs. Each file has a list `DESIGNS` of `coverage_rates.Rate`."""

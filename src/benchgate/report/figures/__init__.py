"""Figures: charts that draw on matplotlib Axes, and their layout as PDF and PNG."""

"""Rank the rows, and present them on a terminal and in files."""

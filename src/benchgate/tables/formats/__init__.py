"""Parse each file format into a table."""

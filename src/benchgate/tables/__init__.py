"""Read and write tables, and parse their cells as ids, labels, numbers and times."""

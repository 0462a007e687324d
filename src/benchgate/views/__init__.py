"""Check the field contract, and release each task's inputs without its answers."""

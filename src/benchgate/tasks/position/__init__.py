"""Score one point for each item, by its distance from the true one."""

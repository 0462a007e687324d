"""Score one number for each item."""

"""Score one class for each item, from labels or from class scores."""

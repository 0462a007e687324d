"""Score any number of classes for each item."""

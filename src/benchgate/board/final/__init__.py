"""Choose rows for the final ranking, and close a release."""

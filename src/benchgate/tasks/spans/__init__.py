"""Sentences with a tag for each token, scored by the spans that the tags mark."""

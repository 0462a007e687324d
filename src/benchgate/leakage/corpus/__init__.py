"""Find scored items inside the documents of a training corpus: index the items, and stream the corpus past them."""

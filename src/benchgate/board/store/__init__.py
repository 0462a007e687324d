"""Keep a board's hash-chained log and its frozen releases."""

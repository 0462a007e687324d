"""Check splits for shared entities, shared text and overlap in time."""

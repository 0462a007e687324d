"""Declare each deliberate change to the numbers. CONTRIBUTING.md says when to add one."""

# By scoring version: what it changed, in a sentence that boards publish.
CHANGES = {
    1: "The first release.",
}


def scoring_version() -> int:
    return max(CHANGES)

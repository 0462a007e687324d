"""Declare each deliberate change to the numbers. CONTRIBUTING.md says when to add one."""

# By scoring version: what it changed, in a sentence that boards publish.
CHANGES = {
    1: "The first release.",
    2: "Intervals and tests are repaired for small samples, rare classes and few clusters. Files that were misread "
    "are read rightly, or refused.",
}


def scoring_version() -> int:
    return max(CHANGES)

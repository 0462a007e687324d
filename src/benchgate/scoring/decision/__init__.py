"""Apply the gates, and decide on a release."""

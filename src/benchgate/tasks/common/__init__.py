"""Hold the metrics that several task types offer."""

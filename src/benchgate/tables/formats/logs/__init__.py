"""Read the logs of evaluation harnesses. Only ids, scores and the fields that are asked for are kept."""

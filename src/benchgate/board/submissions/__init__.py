"""Validate, fingerprint, score and archive bundles of predictions."""

"""Scores and the paired audit: pure functions from polars frames to records."""

"""Simulates and films the sample clips."""

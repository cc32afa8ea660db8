"""Benchmarks of speed and accuracy. Speeds are ratios to a baseline measured in the same run."""

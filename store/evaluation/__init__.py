"""Runs, with their answers, the judgments of those, and the results that follow."""

"""Runs' results as polars tables, and the reports that are made from them."""

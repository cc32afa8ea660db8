"""Writes to many items in a few statements, and the undoing of a change."""

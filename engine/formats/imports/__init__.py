"""Add the questions, captions and runs that a file holds to a project."""

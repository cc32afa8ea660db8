"""People's work on the items: verdicts, claims, assignments and unsaved edits."""

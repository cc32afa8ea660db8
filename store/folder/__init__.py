"""The project folder: its settings, its backups and its releases."""

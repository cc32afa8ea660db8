"""The project folder and its SQLite file: records, migrations and every SQL statement."""

"""Pictures and reliable input in a real terminal, above all at the far end of an SSH link."""

"""What a real terminal needs beyond Textual, above all at the far end of an SSH link."""

"""What a benchmark is made of: videos, and their questions and captions with their history."""

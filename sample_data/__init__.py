"""The demo's clips, drafts and recorded runs."""

from pathlib import Path

FOLDER = Path(__file__).parent
DRAFTED_BY = "Claude"
"""The model that wrote the sample's captions, questions and tool."""
HELD_OUT = ("push_to_mark-01", "tip_slabs-04", "push_to_mark-05")
"""The keys of the questions that tool synthesis read, which the recorded dynamic run skipped."""

"""The demo's clips, drafts and recorded runs."""

from pathlib import Path

FOLDER = Path(__file__).parent
DRAFTED_BY = "Claude"
HELD_OUT = ("push_to_mark-01", "tip_slabs-04", "push_to_mark-05")
"""The questions that tool synthesis read, before the recorded dynamic run."""

"""The demo's clips, drafts and recorded runs."""

from pathlib import Path

FOLDER = Path(__file__).parent
DRAFTED_BY = "Claude"

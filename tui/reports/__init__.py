"""Reports drawn with Rich, for the commands and the screens alike."""

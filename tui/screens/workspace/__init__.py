"""The workspace: six tabs, from which every other screen and every command is opened."""

"""Other programs that show the app's video and follow its position: mpv and a browser."""

"""Index and decode video files, so that frame N is the same picture for people and for models."""

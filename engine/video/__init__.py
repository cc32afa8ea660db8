"""Video files: which picture is frame N, for people and for models."""

"""Simulates the sample clips in MuJoCo, and renders them to video files."""

"""Work out what a request leaves to do, and queue a job for each video."""

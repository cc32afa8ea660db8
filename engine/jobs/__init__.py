"""The engine: planning jobs, and the process that works through them."""

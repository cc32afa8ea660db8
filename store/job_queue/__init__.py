"""The engine's queue: jobs, their budgets, and the processes that work on them."""

"""The engine process: its worker, its executors and its budgets."""

"""Turn a file into rows, and rows into questions or answers."""

"""What people do with runs: compare their answers, mark them and state preferences."""

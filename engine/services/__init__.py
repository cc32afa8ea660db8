"""One function for each thing that a user can ask. Commands, screens and Python all call these."""

"""Fine-tuning, and the control that shows whether the data helped."""

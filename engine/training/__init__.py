"""LoRA fine-tuning, with a control arm that shows whether the project's data is what helped."""

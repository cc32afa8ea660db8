"""The screens. They compose widgets and forward intentions, and hold no rules."""

"""The screens. They compose widgets and pass actions to the engine, and contain no rules."""

"""All that a person sees or types: the command line and the screens."""

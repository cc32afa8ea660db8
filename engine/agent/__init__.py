"""An agent that answers questions by calling tools, and the synthesis of new tools for it.

A *primitive* is one of the six built-in tools. A *composite* tool is a Python function that
combines primitives. A model or a person writes it, and it only ever runs in a sandbox.
"""

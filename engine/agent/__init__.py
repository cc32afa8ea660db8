"""An answerer that uses tools, and the making of composite tools from its primitives."""

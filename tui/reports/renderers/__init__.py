"""Draw a report's blocks: in the terminal, or as HTML, Markdown or LaTeX."""

"""The files that a project imports and exports, one module for each format."""

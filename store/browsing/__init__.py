"""Read the long lists of a project a window at a time: ids in order, and then rows by id."""

"""`import`: from a download, to the people who sent it, to their entries."""

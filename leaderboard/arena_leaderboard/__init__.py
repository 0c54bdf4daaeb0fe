"""Plain results in, pictures out. No database and no processes."""

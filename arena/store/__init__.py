"""What is kept: the database and the snapshots. Only this package knows SQL."""

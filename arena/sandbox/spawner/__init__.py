"""The fork server. It runs in the bots' interpreter, so it imports nothing from the arena."""

"""The commands. `arena.cli.app` lists them, and loads the one that is named."""

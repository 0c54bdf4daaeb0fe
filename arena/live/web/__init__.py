"""The live contest on the web. It parses, calls `arena.live` and shows: no policy."""

from arena.settings import EntryRules as EntryRules  # noqa: F401  SHIM

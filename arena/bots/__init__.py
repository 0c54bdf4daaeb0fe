"""How a bot gets in: intake, try-out and submission."""

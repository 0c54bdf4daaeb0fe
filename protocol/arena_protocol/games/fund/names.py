from arena_protocol.games.fund.house_rules import space_name as space_name  # noqa: F401  SHIM

"""Who plays whom. Pure: the same field and key give the same tables on every machine."""

from arena.tournament.schedule.evenness import Balance, balance, even_points
from arena.tournament.schedule.field import Checkpoint, Field, Table, tables_for
from arena.tournament.schedule.focus import focused_tables
from arena.tournament.schedule.planner import MATCH_BUDGET, PLANNER_VERSION, Planner

__all__ = [
    "MATCH_BUDGET",
    "PLANNER_VERSION",
    "Balance",
    "Checkpoint",
    "Field",
    "Planner",
    "Table",
    "balance",
    "even_points",
    "focused_tables",
    "tables_for",
]

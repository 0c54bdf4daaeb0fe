"""Who plays whom. Pure: the same field and key give the same tables on every machine."""

from arena.tournament.schedule.complete import MATCH_BUDGET
from arena.tournament.schedule.evenness import Balance, balance
from arena.tournament.schedule.field import Field, Table
from arena.tournament.schedule.focus import focused_tables
from arena.tournament.schedule.planner import Planner

__all__ = ["MATCH_BUDGET", "Balance", "Field", "Planner", "Table", "balance", "focused_tables"]

"""Who plays whom. Pure: the same field and key give the same tables on every machine."""

from arena.schedule.complete import MATCH_BUDGET
from arena.schedule.evenness import Balance, balance
from arena.schedule.field import Field, Table
from arena.schedule.focus import focused_tables
from arena.schedule.planner import Planner

__all__ = ["MATCH_BUDGET", "Balance", "Field", "Planner", "Table", "balance", "focused_tables"]

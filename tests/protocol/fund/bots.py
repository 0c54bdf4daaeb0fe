"""The sample bots of Fund, as plain functions."""

import runpy
from pathlib import Path

SAMPLES = Path(__file__).parents[3] / "sample_bots"
STRATEGIES = ("venture", "buyout", "mixed")

BOTS = {name: runpy.run_path(str(SAMPLES / "fund" / f"{name}.py"))["act"] for name in STRATEGIES}
BOTS["random"] = runpy.run_path(str(SAMPLES / "random_bot.py"))["act"]
BUYER = runpy.run_path(str(SAMPLES / "extra" / "buyer.py"))["act"]
CHAMPION = runpy.run_path(str(SAMPLES / "extra" / "fund_champion.py"))["act"]

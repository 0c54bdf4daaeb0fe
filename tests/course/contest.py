"""Bots that print and note a secret, and readers of what a report wrote."""

import csv

BOT = """\
import sys
from arena_protocol import run

print("log of {secret}", file=sys.stderr)

def act(turn):
    turn.note("note of {secret}")
    return {choice}

run(act)
"""
FIRST, LAST = "turn.legal[0]", "turn.legal[-1]"
BROKEN = "1 / 0"


def bot(choice=FIRST, secret="nobody"):
    return BOT.format(choice=choice, secret=secret)


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def text_under(folder):
    """The names and contents of all its files."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return "\n".join(f"{path.relative_to(folder)}\n{path.read_text('utf-8')}" for path in files)

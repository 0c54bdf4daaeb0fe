"""OpenSpiel's games in the real sandbox, and two results that are known from elsewhere.

python -m benchmarks.openspiel [catalogue] [tic_tac_toe] [mcts]
"""

import re
import sys
import tempfile
from collections import Counter
from math import sqrt
from pathlib import Path

from arena import Arena, ArenaError
from arena_protocol.games import load_game
from arena_protocol.games.openspiel import FAMILY

FIRST_WINS, DRAWS = 737 / 1260, 8 / 63
"""Of tic-tac-toe between uniformly random players, from the whole game tree."""
MANUAL = Path(__file__).parents[1] / "docs" / "games.md"

ONE_AHEAD = """
from arena_protocol import run
from arena_protocol.games.openspiel import spiel_state

def act(turn):
    state = spiel_state(turn)

    def value(action):
        after = state.child(action["id"])
        replies = [after.child(reply) for reply in after.legal_actions()] or [after]
        return min(each.returns()[turn.seat] for each in replies), turn.random.random()

    return max(turn.legal, key=value)

run(act)
"""
LEFTMOST = "from arena_protocol import run\nrun(lambda turn: turn.legal[0])"


def manuals_bot():
    return re.findall(r"(?s)```python\n(.*?)```", MANUAL.read_text())[-1]


def play_at_random(arena, game, repeats=1):
    """A rated tournament among copies of `random`, which fill one table."""
    for number in range(1, load_game(game).seats[0]):
        arena.submit("sample:random", name=f"random{number}", game=game, no_check=True)
    return arena.tournament(game=game, repeats=repeats, seed="benchmark", workers=1)


def mcts_ladder(arena, folder, repeats):
    game = "openspiel:connect_four"
    for name, source in {"mcts": manuals_bot(), "one_ahead": ONE_AHEAD, "left": LEFTMOST}.items():
        (folder / f"{name}.py").write_text(source)
        arena.submit(folder / f"{name}.py", game=game)
    return arena.tournament(game=game, repeats=repeats, seed="benchmark")


def catalogue(arena, folder):
    names, played = FAMILY.members(), 0
    for name in names:
        try:
            faults = sum(row.faults for row in play_at_random(arena, f"openspiel:{name}"))
        except ArenaError as error:
            print(f"  {name}: {error}", flush=True)
            continue
        played += not faults
        print(f"  {name}: {faults} faults", flush=True)
    found = arena.verify()
    print(f"{played} of {len(names)} games were played with no fault.")
    print(f"{found.matches} records were verified. Problems:", *found.problems or ["none"])
    return played == len(names) and found.ok and not found.not_checked


def tic_tac_toe(arena, folder, matches=4000):
    play_at_random(arena, "openspiel:tic_tac_toe", matches // 2)
    rows = arena.matches()
    ends = Counter(tuple(seat.rank for seat in row.seats) for row in rows)
    agree = True
    for name, end, exact in (("first seat wins", (1, 2), FIRST_WINS), ("draws", (1, 1), DRAWS)):
        share, error = ends[end] / len(rows), sqrt(exact * (1 - exact) / len(rows))
        print(f"{name}: {share:.1%} +/- {1.96 * error:.1%} of {len(rows)}; exactly {exact:.1%}")
        agree &= abs(share - exact) < 3 * error
    return agree


def mcts(arena, folder):
    rows = mcts_ladder(arena, folder, repeats=20)
    for row in rows:
        print(row)
    return rows[0].bot == "mcts"


if __name__ == "__main__":
    parts = {part.__name__: part for part in (catalogue, tic_tac_toe, mcts)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder, Arena(Path(folder, "home")) as arena:
            if not parts[name](arena, Path(folder)):
                raise SystemExit(f"{name} falls short.")

"""Plays any legal move, in any game. Every other bot should beat it."""

from typing import Any

from arena_protocol import Turn, run


def act(turn: Turn[Any, Any, Any]) -> Any:
    # turn.random is seeded for the match, so the same deal always gets the same moves.
    return turn.random.choice(turn.legal)


if __name__ == "__main__":
    run(act)

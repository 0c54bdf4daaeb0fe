"""A first bot, for any game. It plays at random: teach it better."""

from arena_protocol import run


def act(turn):
    # turn.view is all that your seat may know, and turn.legal lists the moves that you may make.
    # A note shows beside the move in `arena replay`, as does anything that you print.
    turn.note(f"one of {len(turn.legal)} moves")
    # turn.random is seeded for the match, so `arena debug` can repeat what you did.
    return turn.random.choice(turn.legal)


if __name__ == "__main__":
    run(act)

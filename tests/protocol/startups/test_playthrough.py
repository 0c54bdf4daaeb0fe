"""A change to the rules, the deal or the messages shows as a readable diff of one file.

To accept it: UPDATE_PLAYTHROUGHS=1 pytest tests/protocol/startups/test_playthrough.py
"""

import json
import os
from pathlib import Path

from arena_leaderboard.games import load_drawing
from arena_leaderboard.watching import audience_for
from arena_protocol.chance import Stream
from arena_protocol.replay import conversation, frames
from tests.protocol.matches import deal
from tests.protocol.startups.positions import spell

PLAYTHROUGH = Path(__file__).parents[2] / "playthroughs" / "startups.txt"


def playthrough():
    match, choices, menus = deal("startups", 4, "playthrough", {}), Stream(b"moves"), [[]]
    while (seat := match.state.to_act) is not None:
        menus.append(legal := match.state.legal())
        match.play(seat, legal[choices.below(len(legal))], 0.0)
    record = match.record(sandbox="none")
    drawing, audience = load_drawing("startups"), audience_for(record, None)
    for frame, legal in zip(frames(record), menus, strict=True):
        if legal:
            yield f"{frame.number}. of {', '.join(map(spell, legal))}"
        for event in frame.events:
            yield from (f"    {line}" for line in drawing.narrate(event, audience))
    yield f"Ranks: {match.ranks()}"
    yield "Seat 1's first, twentieth and last messages:"
    exchanges = conversation(record, 1)
    for exchange in (exchanges[0], exchanges[19], exchanges[-1]):
        yield from (f"    {key}: {json.dumps(value)}" for key, value in exchange.message.items())


def test_the_playthrough_is_unchanged():
    lines = list(playthrough())
    if os.environ.get("UPDATE_PLAYTHROUGHS") == "1":
        PLAYTHROUGH.write_text("\n".join(lines) + "\n")
    assert lines == PLAYTHROUGH.read_text().splitlines()

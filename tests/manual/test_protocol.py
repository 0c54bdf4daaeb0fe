"""The manual's pages on the protocol, the SDK and Startups say what the code does."""

import json
import re
import subprocess
import sys

import msgpack
import pytest

from arena_protocol import Start, Turn
from arena_protocol.asking import Call, Usage, read_ask
from arena_protocol.games import startups
from arena_protocol.record import Fault, LogEntry, Move, Record, RoundRecord, SeatRecord
from arena_protocol.wire import Decoder, read_answer, read_ready
from tests.manual.pages import DOCS, blocks
from tests.protocol.matches import deal


def unnamed(page, names):
    return set(names) - set(re.findall(r"`(\w+)[`(]", (DOCS / page).read_text("utf-8")))


def play_a_round_as(process):
    match, decoder = deal("startups", 4, 0), Decoder()

    def send(message):
        process.stdin.write(msgpack.packb(message))
        process.stdin.flush()

    def ask(message):
        send(message)
        while data := process.stdout.read1():
            if (reply := decoder.feed(data)) is not None:
                return reply
        raise AssertionError("the bot stopped")

    read_ready(ask(match.start_message(0)))
    while (seat := match.state.to_act) is not None:
        if seat:
            match.play_stand_in(seat)
        else:
            request = match.act_message(0)
            match.play(0, read_answer(ask(request), request["id"])[0], 0.0)
    send(match.end_message(0))


@pytest.mark.parametrize(
    "code",
    [
        pytest.param(code, id=f"{page}-{number}")
        for page in ("startups.md", "protocol.md", "authors.md")
        for number, code in enumerate(blocks(DOCS / page, "python"))
    ],
)
def test_an_example_runs(code):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as process:
        if "__main__" in code:
            play_a_round_as(process)
        process.communicate(timeout=60)
    assert process.returncode == 0


def test_the_example_messages_are_real():
    start, answer, ask = map(json.loads, blocks(DOCS / "protocol.md", "json"))
    assert start == deal("startups", 4, "playthrough", {}).start_message(1)
    assert read_answer(answer, 1)[1]
    assert read_ask(ask) == ("small", ask["messages"])
    assert msgpack.packb({"type": "ready"}).hex(" ") in (DOCS / "protocol.md").read_text("utf-8")


def test_every_key_of_a_message_or_record_is_described():
    match = deal("startups", 3, 0)
    keys = [*match.start_message(0), *match.act_message(0)]
    for shape in (Record, SeatRecord, RoundRecord, Move, Fault, LogEntry, Call, Usage):
        keys += shape.__annotations__
    assert unnamed("protocol.md", keys) == set()


def test_every_field_and_option_of_startups_is_described():
    shapes = [shape for shape in vars(startups.types).values() if hasattr(shape, "__total__")]
    assert startups.View in shapes
    keys = [key for shape in shapes for key in shape.__annotations__]
    keys += [*(option.name for option in startups.GAME.options), *startups.GAME.house_rules]
    assert unnamed("startups.md", keys) == set()


def test_every_attribute_of_a_turn_and_a_round_is_described():
    match = deal("startups", 3, 0)
    turn = Turn(Start(match.start_message(0)), match.act_message(0), [])
    for page, thing in (("authors.md", turn), ("startups.md", startups.Round)):
        assert unnamed(page, [name for name in dir(thing) if not name.startswith("_")]) == set()

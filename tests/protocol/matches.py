"""Seeded random matches of any game, played through the class that the referee uses."""

import json
from dataclasses import dataclass
from random import Random

import msgpack

from arena_protocol.chance import seed_key
from arena_protocol.games import load_game
from arena_protocol.match import Match
from arena_protocol.options import resolve, resolve_limits

SHORT = {"startups": {"rounds": 1}, "fund": {"years": 6, "preset": "classic"}}
"""Options for a quick match that still has every kind of action."""

MAX_MOVES = 20_000


def deal(game, players, seed, options=None):
    rules = load_game(game)
    seats = [{"bot": f"bot{n}", "version": 1, "hash": "", "params": {}} for n in range(players)]
    given = SHORT.get(game, {}) if options is None else options
    return Match.deal(
        rules, resolve(rules.options, given), resolve_limits({}), seats, seed_key(seed)
    )


def wire(message):
    return msgpack.packb(message, strict_types=True)


@dataclass
class Played:
    record: dict
    sent: list
    """By seat: each message, with its bytes at the moment when it was sent."""


def random_match(game, players=4, seed=0, options=None, faults=None):
    """`faults` maps a seat to the decision of its own at which it crashes; 0 is start-up."""
    match, rng, faults = deal(game, players, seed, options), Random(seed), faults or {}
    sent = [[] for _ in range(players)]

    def send(seat, message):
        sent[seat].append((message, wire(message)))
        return message

    for seat in range(players):
        send(seat, match.start_message(seat))
        if faults.get(seat) == 0:
            match.fault(seat, "crash", f"cause of seat {seat}", at_start=True)
    for _ in range(MAX_MOVES):
        if (seat := match.state.to_act) is None:
            break
        if not match.seats[seat]["fault"]:
            request = send(seat, match.act_message(seat))
            if faults.get(seat) != request["id"]:
                ms = rng.choice([0.25, 3.5, 140.125])  # The last one spends from the bank.
                match.play(seat, rng.choice(request["legal"]), ms)
                continue
            match.fault(seat, "crash", f"cause of seat {seat}")
        match.play_stand_in(seat)
    assert match.state.to_act is None, "the match did not end"
    for seat in range(players):
        if not match.seats[seat]["fault"]:
            send(seat, match.end_message(seat))
    return Played(json.loads(json.dumps(match.record(sandbox="none"), allow_nan=False)), sent)


def talkative_record(game, players=4, seed=0, options=None, faults=None):
    """A record in which every seat has notes, stderr, parameters and times that name it."""
    record = random_match(game, players, seed, options, faults).record
    for index, move in enumerate(record["rounds"][0]["moves"]):
        seat = move["seat"]
        log = record["seats"][seat]["stderr"]
        if not log and not move.get("stand_in"):
            move["note"] = f"note of seat {seat}"
            log.append({"round": 0, "move": index, "text": f"log of seat {seat}\n"})
    for played in record["rounds"]:
        for move in played["moves"]:
            move["ms"] = 70.25 + move["seat"]
    for seat, entry in enumerate(record["seats"]):
        entry["params"] = {"secret": f"param of seat {seat}"}
    return record

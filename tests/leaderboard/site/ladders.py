"""Small ladders, really played by the sample bots."""

from importlib import import_module
from random import Random

from arena_leaderboard.ranking import standings
from arena_leaderboard.results import Results
from arena_leaderboard.site import SiteContent, choose_replays
from arena_leaderboard.standings import Entrant
from arena_protocol import play
from arena_protocol.games import load_game
from arena_protocol.match import Match
from arena_protocol.options import resolve, resolve_limits

SAMPLES = {
    "startups": ["card_counter", "challenger", "collector", "contrarian", "miser", "random_bot"],
    "fund": ["mixed", "venture", "buyout", "random_bot"],
}
HOSTILE_NAMES = [
    "</script><script>window.hacked=1</script>",
    '"><img src=x onerror="window.hacked=1">',
    "../<!--{{ 7*7 }}\u202e" + "W" * 30,
]
PRIVATE = "PRIVATE-TEXT"


def sample(game, name):
    folder = "" if name == "random_bot" else f"{game}."
    return import_module(f"sample_bots.{folder}{name}").act


def played(game, matches, seats=4, names=None, options=None):
    """A ladder of the sample bots, which go round again if there are more `names`."""
    samples = SAMPLES[game]
    entrants = [Entrant(index, name, 1) for index, name in enumerate(names or samples)]
    records, chance = [], Random(1)
    for seed in range(matches):
        table = chance.sample(entrants, seats)
        bots = [sample(game, samples[entrant.id % len(samples)]) for entrant in table]
        record = play(bots, game=game, seed=seed, options=options)
        for seat, entrant in zip(record["seats"], table, strict=True):
            seat["bot"], seat["version"] = entrant.name, entrant.version
        records.append(record)
    return content_of(records, entrants)


def content_of(records, entrants):
    ids = {(entrant.name, entrant.version): entrant.id for entrant in entrants}
    tables = [[ids[seat["bot"], seat["version"]] for seat in each["seats"]] for each in records]
    results = Results.of(
        [
            (bot, seat["rank"], bool(seat["fault"]))
            for bot, seat in zip(table, each["seats"], strict=True)
        ]
        for table, each in zip(tables, records, strict=True)
    )
    rows = standings(results, entrants)
    faults = {
        index: [ids[seat["bot"], seat["version"]] for seat in each["seats"] if seat["fault"]]
        for index, each in enumerate(records)
    }
    chosen, note = choose_replays(enumerate(tables), [row.id for row in rows], (), faults)
    return SiteContent(
        title="Startups Arena",
        game=records[0]["game"],
        description=", ".join(f"{key}={value}" for key, value in records[0]["options"].items()),
        results=results,
        entrants=entrants,
        standings=rows,
        replays=[records[index] for index in chosen],
        replay_note=note,
        facts=[],
    )


def rough(game, seats, options):
    """One match of hostile names and private text, in which seat 1 crashes after move 9."""
    names = [*HOSTILE_NAMES, *"defg"][:seats]
    rules, chance = load_game(game), Random(1)
    players = [{"bot": name, "version": 1, "hash": "", "params": {"k": PRIVATE}} for name in names]
    match = Match.deal(rules, resolve(rules.options, options), resolve_limits({}), players, b"key")
    match.seats[0]["stderr"].append({"round": 0, "move": 0, "text": PRIVATE})
    while (seat := match.state.to_act) is not None:
        if seat == 1 and match.move_index >= (0, 9) and not match.seats[1]["fault"]:
            match.fault(1, "crash", PRIVATE)
        if match.seats[seat]["fault"]:
            match.play_stand_in(seat)
        else:
            match.play(seat, chance.choice(match.state.legal()), 1.0, PRIVATE)
    entrants = [Entrant(index, name, 1) for index, name in enumerate(names)]
    return content_of([match.record("none")], entrants)


def files_of(folder):
    files = [file for file in folder.rglob("*") if file.is_file()]
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}

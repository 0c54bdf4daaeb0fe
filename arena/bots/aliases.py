"""Public names, and what the public may see: aliases, and nothing that a bot wrote."""

import re
import secrets
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

from arena.bots.tryout import TRY_OUT
from arena.errors import InvalidInput, NotFound
from arena.model.names import name_key
from arena.model.versions import Version, public_names
from arena.store.home import Home
from arena_leaderboard.standings import Standing
from arena_protocol.record import Record, public_record

_QUALITIES = """
Agile Airy Arctic Azure Bold Brave Breezy Brisk Calm Clever Cobalt Copper Cosmic Crisp Curious Deft
Dusky Eager Fair Fleet Frosty Gentle Glad Glossy Golden Hidden Humble Icy Jolly Keen Kind Lively
Lofty Loyal Lucid Lucky Lunar Mellow Mighty Mild Nimble Noble Plucky Polar Proud Quick Quiet Rapid
Regal Serene Shy Silent Sleek Snowy Solar Spry Steady Stormy Swift Tidy Vivid Wild Witty Zesty
"""
_CREATURES = """
Alpaca Antelope Badger Beetle Bison Bobcat Caribou Cheetah Condor Cougar Coyote Cricket Dingo
Dolphin Eagle Egret Elk Falcon Ferret Firefly Gazelle Gecko Gibbon Giraffe Heron Ibex Ibis Iguana
Impala Jaguar Kestrel Kiwi Koala Lemur Llama Lobster Lynx Magpie Meerkat Moose Narwhal Newt Ocelot
Octopus Orca Osprey Otter Owl Pelican Penguin Puffin Puma Quail Rabbit Raccoon Seal Squid Stork
Tapir Toucan Turtle Walrus Wombat Zebra
"""


def new_alias(taken: Collection[str], private: str) -> str:
    """`taken` has the keys of names in use. No word of `private` is in it, even by chance."""
    words, tries = re.findall(r"[^\W\d_]{3,}", name_key(private))[:20], 0
    while True:
        parts = [_QUALITIES] * min(1 + tries // 20, 3) + [_CREATURES]
        alias = " ".join(secrets.choice(part.split()) for part in parts)
        if name_key(alias) not in taken and not any(word in name_key(alias) for word in words):
            return alias
        tries += 1


def refuse_try_out(home: Home, record: Record) -> None:
    """A refused upload's bot may have no alias, and that it failed is its owner's business."""
    matches = home.store.matches
    with suppress(NotFound):
        seed = matches.stored(matches.find(record["id"])).seed
        if seed in TRY_OUT and record["seats"][0]["version"] == 0:
            raise InvalidInput(
                f"Match {record['id']} is the try-out of a refused upload, which is never public. "
                "Name another match: `arena matches` lists them."
            )


def publish_record(record: Record, versions: Iterable[Version]) -> Record:
    return record_for_owner(record, public_names(versions), ())


def record_for_owner(record: Record, names: Mapping[str, str], own: Collection[str]) -> Record:
    """The public record, but with the seats and notes of the `own` bots as they were."""
    shown = public_record(record)
    mine = {number for number, seat in enumerate(record["seats"]) if seat["bot"] in own}
    for number, seat in enumerate(shown["seats"]):
        seat["bot"] = names.get(seat["bot"], seat["bot"])
        if number in mine:
            shown["seats"][number] = record["seats"][number]
    for played, original in zip(shown["rounds"], record["rounds"], strict=True):
        for index, move in enumerate(original["moves"]):
            if move["seat"] in mine:
                played["moves"][index] = move
    return shown


def publish_standing(standing: Standing, names: Mapping[str, str]) -> Standing:
    name, earlier = names[standing.bot], standing.predecessor
    if earlier:
        earlier = replace(earlier, label=name + earlier.label.removeprefix(standing.bot))
    return replace(standing, bot=name, predecessor=earlier)

"""Public names, and what the public may see: aliases, and nothing that a bot wrote."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

from arena.bots.tryout import TRY_OUT
from arena.errors import InvalidInput, NotFound
from arena.model.versions import Version, public_names
from arena.store.home import Home
from arena_leaderboard.standings import Standing
from arena_protocol.record import Record, public_record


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

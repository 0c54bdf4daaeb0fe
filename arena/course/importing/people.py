"""Whose each upload is."""

from collections.abc import Sequence

from arena.course.importing.candidates import list_candidates
from arena.course.importing.download.parts import Download
from arena.course.roster import RosterRow
from arena.model.names import name_key
from arena.store.store import Store


def add_roster(
    store: Store, game: str, rows: Sequence[RosterRow]
) -> tuple[dict[str, str | None], list[str]]:
    """Store its people. Returns each owner's alias by key, and warnings. Call it in one write."""
    found = list_candidates(store, game, Download("plain", "", [], []), rows, (), "")
    return {name_key(each.owner or ""): each.alias for each in found.all}, found.warnings

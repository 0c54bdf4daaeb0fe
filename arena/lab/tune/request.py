"""What to tune, and finding it again for `--resume`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from arena import __version__
from arena.errors import NotFound
from arena.lab.journal import journal_notes
from arena.workspace import Workspace

JOURNAL = "tune"


@dataclass(frozen=True)
class TuneRequest:
    """As the caller gave it, so that it can be stored as JSON and asked again."""

    bot: str | None
    ranges: Sequence[str]
    params: Mapping[str, Any] = field(default_factory=dict)
    against: Sequence[str] = ()
    seats: int | None = None
    matches: int | None = None
    seed: str | None = None
    fast: bool = False
    game: str | None = None
    rounds: int | None = None
    options: Mapping[str, int | str] = field(default_factory=dict)
    confirm: int | None = None
    margin: float | None = None

    @property
    def search(self) -> dict[str, Any]:
        """All but what only the confirmation uses."""
        lists = {"ranges": sorted(self.ranges), "against": list(self.against)}
        return asdict(replace(self, confirm=None, margin=None)) | lists


@dataclass(frozen=True)
class Note:
    """Heads the journal of a run."""

    request: TuneRequest
    opponents: list[str]
    """Without --against, those that the arena chose. The ratings may change before it resumes."""

    def dump(self, space: Workspace) -> object:
        return [_place(space), asdict(self.request), self.opponents]


def _place(space: Workspace) -> list[str]:
    return [__version__, str(space.home_path), os.getcwd()]


def interrupted(space: Workspace, request: TuneRequest, *, resume: bool) -> Note | None:
    """The latest unfinished run of this request. With `resume`, what is left out may differ."""
    notes = [
        Note(TuneRequest(**asked), opponents)
        for place, asked, opponents in journal_notes(space, JOURNAL)
        if place == _place(space)
    ]
    blank, wanted = TuneRequest(None, ()).search, request.search
    keys = [key for key in wanted if not resume or wanted[key] != blank[key]]
    for note in notes:
        if all(note.request.search[key] == wanted[key] for key in keys):
            confirm = request.confirm or note.request.confirm
            margin = note.request.margin if request.margin is None else request.margin
            again = replace(note.request, confirm=confirm, margin=margin)
            return Note(again if resume else request, note.opponents)
    if resume and notes:
        flags = {"bot": "bot", "ranges": "--range", "params": "--param", "options": "--set"}
        last = notes[0].request
        others = [flags.get(key, f"--{key}") for key in keys if last.search[key] != wanted[key]]
        raise NotFound(
            f"The interrupted tuning of {last.bot} had another {' and '.join(others)}. "
            f"To go on with it: {space.command('tune', '--resume')}"
        )
    if resume:
        raise NotFound("No interrupted tuning was started in this folder, so none can resume.")
    return None

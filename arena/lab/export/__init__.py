"""`export`: training data, with a row for each decision of stored or fresh matches."""

import os
import secrets
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import BinaryIO, get_args

from arena.errors import InvalidInput, UsageError
from arena.lab.export.rows import Chunk, Format, Npz, convert
from arena.lab.export.sources import Fresh, Play, Stored
from arena.lab.job_pool import JobPool
from arena.lab.matches import match_filter
from arena.model.values import Value
from arena.play.pool import usable_cores
from arena.workspace import Workspace

__all__ = ["Exported", "Play", "Selection", "export"]

_MATCHES_FOR_A_PROCESS = 50  # With fewer, starting one costs more than it saves.
_MATCHES_AT_ONCE = 8
_DAMAGED_NAMED = 3


@dataclass(frozen=True)
class Exported(Value):
    file: str
    rows: int
    matches: int
    stand_in_moves: int
    """These and the next two are left out."""
    unencoded_moves: int
    damaged_matches: int
    seed: str | None
    """Of fresh matches."""


@dataclass(frozen=True)
class Selection:
    bot: str | None
    tournament: int | None
    ladder: int | None
    game: str | None
    seats: int | None
    public: bool


def export(
    space: Workspace,
    file: Path,
    which: Selection,
    play: Play,
    workers: int | None,
    *,
    overwrite: bool,
) -> Exported:
    _check_flags(which, play)
    format = _check_destination(file, overwrite=overwrite)
    source: Stored | Fresh
    if play.bots:
        config = space.config(which.game, play.rounds, play.options)
        source = Fresh(space, config, play, which.seats, which.bot, format, workers)
    else:
        found = match_filter(space.home, which.bot, which.game, which.tournament)
        found = replace(found, ladder_id=which.ladder)
        source = Stored(space.home, found, which.seats, format, public=which.public)
    totals, damaged = Counter[str](), 0
    with _written_whole(file, overwrite=overwrite) as opened, Npz(Path(opened.name).parent) as npz:
        for chunk in _chunks(space, source, format, workers):
            npz.add(chunk.arrays)
            opened.write(chunk.lines)
            for sentence in chunk.damaged[: max(0, _DAMAGED_NAMED - damaged)]:
                space.progress.remark(f"Warning: {sentence}")
            damaged += len(chunk.damaged)
            for name in ("rows", "matches", "stand_in_moves", "unencoded_moves"):
                totals[name] += getattr(chunk, name)
            if isinstance(source, Stored):  # Fresh ones are counted as they are played.
                total = max(done := totals["matches"] + damaged, source.matches)
                space.progress.count(f"{done:,} of {total:,} matches", done, total)
        if not totals["rows"]:
            raise InvalidInput(f"Nothing was written: {_why_empty(totals, damaged)}.")
        if format == ".npz":
            npz.write(opened, totals["rows"], space.progress)
    return Exported(file=str(file), damaged_matches=damaged, seed=source.seed, **totals)


def _chunks(
    space: Workspace, source: Stored | Fresh, format: Format, workers: int | None
) -> Iterator[Chunk]:
    jobs = source.jobs()
    batches = iter(lambda: list(islice(jobs, _MATCHES_AT_ONCE)), [])
    processes = min(workers or len(usable_cores()), source.matches // _MATCHES_FOR_A_PROCESS)
    if processes < 2:
        return map(partial(convert, format), batches)
    pool = space.enter_context(JobPool(processes, space.progress))
    return pool.map(partial(convert, format), batches)


def _check_flags(which: Selection, play: Play) -> None:
    fresh = {"--matches": play.matches, "--fast": play.fast, "--rounds": play.rounds}
    fresh |= {"--seed": play.seed is not None, "--set": bool(play.options)}
    stored = {"--tournament": which.tournament, "--ladder": which.ladder}
    stored |= {"--public": which.public}
    if extra := ", ".join(flag for flag, on in (stored if play.bots else fresh).items() if on):
        raise UsageError(
            f"--play makes new matches. Leave out {extra}, which is for stored ones."
            if play.bots
            else f"Stored matches take no {extra}. To play new ones, add --play BOT..."
        )


def _why_empty(totals: Counter[str], damaged: int) -> str:
    if damaged and not totals["matches"]:
        return "no match could be replayed. `arena verify` says more"
    if totals["unencoded_moves"]:
        return "the encoding has no number for any of the moves. Export to .jsonl instead"
    if totals["stand_in_moves"]:
        return "stand-ins made all the moves"
    return "these matches have no move to export"


def _check_destination(file: Path, *, overwrite: bool) -> Format:
    formats: tuple[Format, ...] = get_args(Format)
    format = next((each for each in formats if file.name.lower().endswith(each)), None)
    if file.is_dir():
        raise InvalidInput(f"{file} is a folder. Name a file, such as {file / 'moves.jsonl'}.")
    if format is None:
        raise UsageError(
            f"The name of {file} must end in .jsonl, .jsonl.gz or .npz, which chooses the format."
        )
    if file.exists() and not file.is_file():
        raise InvalidInput(f"{file} is a pipe or a device. Name a plain file.")
    if _holds_data(file) and not overwrite:
        raise InvalidInput(f"{file} exists. Choose another name, or pass --overwrite.")
    return format


def _holds_data(file: Path) -> bool:
    return file.exists() and file.stat().st_size > 0


@contextmanager
def _written_whole(file: Path, *, overwrite: bool) -> Iterator[BinaryIO]:
    """Whole or not at all, and over another file only if asked to."""
    target = Path(os.path.realpath(file))
    part = target.with_name(f"arena-export-{secrets.token_hex(4)}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        opened = part.open("xb")
    except OSError as error:
        raise InvalidInput(f"{file} cannot be written: {error.strerror}.") from None
    try:
        with opened:
            yield opened
            opened.flush()
            os.fsync(opened.fileno())
    except BaseException:
        part.unlink(missing_ok=True)
        raise
    if _holds_data(target) and not overwrite:
        raise InvalidInput(f"{file} was made during this export, so the export is in {part}.")
    part.replace(target)

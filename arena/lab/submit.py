"""`submit`: from paths to enrolled versions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from arena.bots.advice import warnings_on
from arena.bots.enrol import Accepted, FailedTryout, Submitter
from arena.bots.missed import AUTHOR
from arena.bots.read import Entry
from arena.bots.requirements import bots_python
from arena.bots.samples import PREFIX, implied_params
from arena.bots.start import SeveralStarts
from arena.bots.tryout import findings, keep_refusal
from arena.errors import ArenaError, BotRejected, InvalidInput, UsageError
from arena.model.match import MatchConfig
from arena.model.names import check_name, name_key
from arena.model.values import Rows, Value
from arena.model.versions import Change, Submission
from arena.wording import some, storable
from arena.workspace import Workspace
from arena_protocol.text import plural, printable

_LISTED_FILES = 8
_CHANGES = {
    "new": "Enrolled {}.",
    "updated": "Enrolled {}, a new version.",
    "restored": "{} is current again, with its results.",
    "unchanged": "{} is unchanged.",
}


@dataclass(frozen=True)
class Submitted(Value):
    bot: str
    version: int
    hash: str
    params: dict[str, Any]
    game: str
    status: Change


def submit(
    space: Workspace,
    config: MatchConfig,
    paths: Sequence[str],
    name: str | None,
    params: dict[str, Any],
    message: str,
    owner: str | None,
    *,
    entry_point: str | None,
    try_out: bool,
    take_over: bool,
) -> Rows[Submitted]:
    """One refusal stops no other path. The first is raised at the end, with the rest as notes."""
    if name is not None and len(paths) > 1:
        raise UsageError("--name names one bot, so give it one path.")
    pool, game = space.pool(1) if try_out else None, config.game_name
    details = storable(message), storable(owner or "") or None
    python = cache(lambda: bots_python(space.settings))
    taken: dict[str, str] = {}
    rows, errors = Rows[Submitted](), list[ArenaError]()

    def report(text: str) -> None:
        space.progress.remark(text, is_result=True)

    def submit_one(path: str) -> Submitted | ArenaError:
        try:
            default, entry = space.read_bot(path, entry_point)
            chosen = check_name(default if name is None else name)
        except BotRejected as error:
            if isinstance(error, SeveralStarts):
                error = BotRejected(f"{error} --entry PATH does the same.")
            return (
                error if path in str(error) or len(paths) == 1 else BotRejected(f"{path}: {error}")
            )
        except ArenaError as error:
            return error
        if (first := taken.setdefault(name_key(chosen), path)) != path:
            return InvalidInput(f"{path} and {first} would both be named {chosen}.")
        is_sample = path == PREFIX + chosen
        own = implied_params(path) | params
        submission = Submission(chosen, game, entry.snapshot.hash, own, *details, sample=is_sample)
        home, verdicts = space.ensure_home(), dict[int, Accepted | ArenaError]()
        table = space.tryout_table(config)
        submitter = Submitter(
            home.store.bots, home.snapshots, table, pool, space.builder, take_over
        )
        submitter.submit_all([(0, submission, entry.snapshot)], verdicts.__setitem__)
        verdict = verdicts[0]
        if not isinstance(verdict, Accepted | FailedTryout):
            is_named = len(paths) == 1 or not entry.snapshot.start.lang
            return verdict if is_named else type(verdict)(f"{path}: {verdict}")
        report(_describe_entry(path, entry))
        if not entry.alone:
            report(replace(entry, snapshot=home.snapshots.settled(entry.snapshot)).start)
        found = findings(entry, verdict.tryout, python)
        remarks = found.advice(AUTHOR) + warnings_on(entry, params)
        if isinstance(verdict, FailedTryout):
            match = keep_refusal(home.store.matches, home.snapshots, table, entry, verdict.tryout)
            versions = [each.version for each in home.store.bots.enrolments(game)]
            stays = [each.label for each in versions if name_key(each.name) == name_key(chosen)]
            fate = f"so {stays[0]} stays" if stays else "and was not enrolled"
            lines = f"{chosen} failed its try-out, {fate}.", found.fault(AUTHOR), *remarks
            return BotRejected("\n".join([*lines, _next_steps(space, match)]))
        if verdict.compiler:
            report(f"It was built with {verdict.compiler}.")
        if verdict.tryout and verdict.tryout.lapse:
            remarks.append(f"Its model lost the try-out, by {printable(verdict.tryout.lapse)}")
        elif verdict.tryout:
            report(f"It passed its try-out, at {verdict.tryout.timing.move_ms:.2f} ms a move.")
        report(_CHANGES[verdict.change].format(verdict.version.label))
        for remark in remarks:
            space.progress.remark(f"Warning: {remark}")
        return Submitted(**verdict.version.player, game=game, status=verdict.change)

    try:
        for outcome in map(submit_one, paths):
            if isinstance(outcome, ArenaError):
                errors.append(outcome)
            else:
                rows.append(outcome)
    except BaseException:
        for line in "".join(f"Error: {error}\n" for error in errors).splitlines():
            space.progress.remark(line)  # These will not be raised now.
        raise
    for later in errors[1:]:
        errors[0].add_note(str(later))
    if errors:
        raise errors[0]
    return rows


def _describe_entry(path: str, entry: Entry) -> str:
    files = sorted(entry.snapshot.files)
    size = plural(sum(map(len, entry.snapshot.files.values())), "byte")
    took = f"Took {path} ({size})."
    if len(files) > 1:
        took = f"Took {len(files):,} files from {path} ({size}): {some(files, _LISTED_FILES)}."
    skipped = f" Skipped {some(entry.skipped, _LISTED_FILES)}." if entry.skipped else ""
    return took + skipped


def _next_steps(space: Workspace, match: str) -> str:
    unsafe = ["--unsafe-no-sandbox"] * space.unsafe
    debug = space.command("debug", match, "--seat", 0, *unsafe, with_settings=True)
    return f"To see it, and to run it again:\n  {space.command('replay', match)}\n  {debug}"

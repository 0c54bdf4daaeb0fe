"""The command that enrols a folder of uploads."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Annotated

import typer

from arena.cli import flags
from arena.cli.output import console, fitted, print_json, say, show_table, tell
from arena.contest.wording import gist
from arena.errors import InvalidInput
from arena.model.params import split_pairs
from arena_leaderboard.text import plural

if TYPE_CHECKING:
    from arena.contest.importing import Outcome
    from arena.contest.similarity import Lead

_SECONDS_BETWEEN_LINES = 10
_TAKEN = ("new", "updated", "restored")


def import_folder(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="Holds a script, folder or zip for each entry.")
    ],
    roster: Annotated[
        Path | None, typer.Option(metavar="CSV", help="With the columns entry, owner and alias.")
    ] = None,
    game: flags.Game = None,
    rounds: flags.Rounds = None,
    sets: flags.Sets = None,
    workers: flags.Workers = None,
    as_json: flags.Json = False,
    unsafe: flags.Unsafe = False,
    settings: flags.SettingsFile = None,
    home: flags.Home = None,
) -> None:
    """Try out and enrol a whole folder of uploads."""
    from arena.bots.intake.disk import real_path
    from arena.bots.intake.reading import list_entries
    from arena.bots.tryout import baseline
    from arena.cli.workspace import Workspace
    from arena.contest.importing import Import
    from arena.contest.roster import read_roster
    from arena.contest.similarity import Similarity

    with Workspace(home, settings, unsafe=unsafe) as space:
        rules = space.settings.config(game, rounds, split_pairs(sets or (), "--set"))
        rows = read_roster(roster) if roster else []
        own = [real_path(path) for path in (roster, space.settings.path, space.home_path) if path]
        paths = [path for path in list_entries(folder) if real_path(folder) / path.name not in own]
        if not paths:
            raise InvalidInput(
                f"{folder} holds no entries. An entry is a script, a folder or a zip."
            )
        pool = space.pool(workers)
        opened = space.ensure_home()
        pool.require_confinement()
        if space.settings.path:
            tell(f"Settings are from {space.settings.path}.")
        seats = rules.game.seats
        size = min(max(space.table_size(), seats[0]), seats[-1])
        similarity = Similarity(opened, rules, baseline(space.guests), size)
        reference = space.settings.reference if space.settings.game == rules.game_name else ()
        job = Import(opened, folder, paths, rows, reference, similarity)
        with _progress(len(job.candidates)) as on_progress:
            outcomes = job.run(pool, on_progress)
            leads = job.leads(pool)
        owners = {version.name: version.owner for version in opened.store.bots.versions()}
    if as_json:
        entries = list(map(_outcome_json, outcomes))
        print_json({"game": rules.game_name, "entries": entries, "leads": list(map(asdict, leads))})
        return
    _print_outcomes(outcomes)
    _print_leads(leads, {each.candidate.name: each.candidate.owner for each in outcomes} | owners)
    say(fitted(_total(outcomes, rules.game.title)), multiline=True)


@contextmanager
def _progress(total: int) -> Iterator[Callable[[int], None]]:
    """A bar in a terminal, and a line now and then in a log."""
    from rich.progress import BarColumn, MofNCompleteColumn, Progress

    screen, last_line = console(stderr=True), monotonic()
    live = screen.is_terminal and not screen.is_dumb_terminal
    columns = "{task.description}", BarColumn(), MofNCompleteColumn()
    bar = Progress(*columns, console=screen, transient=True)
    task = bar.add_task("Trying out", total=total)

    def on_progress(done: int) -> None:
        nonlocal last_line
        bar.update(task, completed=done, description="Comparing" if done == total else None)
        if not live and monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            last_line = monotonic()
            tell(f"{done:,} of {total:,} entries done.")

    if live:
        with bar:
            yield on_progress
    else:
        yield on_progress


def _outcome_json(outcome: "Outcome") -> dict[str, object]:
    candidate = outcome.candidate
    return {
        "entry": candidate.entry or None,
        "bot": candidate.name or None,
        "owner": candidate.owner,
        "alias": candidate.alias,
        "on_roster": candidate.row is not None,
        "status": outcome.fate,
        "version": outcome.version.number if outcome.version else None,
        "hash": outcome.hash,
        "reason": outcome.reason or None,
        "notes": _notes(outcome),
    }


def _notes(outcome: "Outcome") -> list[str]:
    notes = list(outcome.candidate.notes)
    if outcome.fate == "retired" and outcome.candidate.path:
        notes.append("It is retired, and stays so. `arena submit` brings it back.")
    if outcome.version and outcome.version.disqualified:
        notes.append("It is disqualified, and stays so.")
    return notes


def _print_outcomes(outcomes: Sequence["Outcome"]) -> None:
    taken = [(each, each.version) for each in outcomes if each.fate in _TAKEN and each.version]
    if taken:
        table = {
            "entry": [each.candidate.entry for each, _ in taken],
            "enrolled as": [bot.label for _, bot in taken],
            "owner": [bot.owner or "" for _, bot in taken],
            "alias": [bot.alias or "" for _, bot in taken],
        }
        table = {heading: cells for heading, cells in table.items() if any(cells)}
        show_table(list(table), zip(*table.values(), strict=True))
        say()

    def who(each: "Outcome") -> str:
        entry, owner = each.candidate.entry, each.candidate.owner
        return f"{entry} ({owner})" if entry and owner else entry or owner or ""

    def refusal(each: "Outcome") -> str:
        plays = each.version and not each.version.disqualified
        stays = f" {each.version.label} plays on." if each.version and plays else ""
        reason = gist(each.reason).rstrip(".")
        if reason.startswith(f"{each.candidate.entry} is "):
            reason = "It" + reason.removeprefix(each.candidate.entry)
        return f"{who(each)}: {reason}.{stays}"

    _print_list("Refused:", [refusal(each) for each in outcomes if each.fate == "refused"])
    missing = [who(each) for each in outcomes if each.fate == "missing"]
    _print_list("On the roster, but with no upload:", missing)
    noted = [f"{who(each)}: {' '.join(_notes(each))}" for each in outcomes if _notes(each)]
    _print_list("Notes:", noted)


def _print_leads(leads: Sequence["Lead"], owners: dict[str, str | None]) -> None:
    lines = []
    for lead in leads:
        bots = [f"{bot} ({owners[bot]})" if owners.get(bot) else bot for bot in lead.bots]
        bots += [f"the sample {name}" for name in lead.samples]
        what = f"choices in all {lead.decisions:,} decisions" if lead.decisions else "code"
        lines.append(f"Identical {what}: {', '.join(bots)}.")
    _print_list("Leads for a person to look into, not verdicts:", lines)


def _print_list(heading: str, items: Sequence[str]) -> None:
    if items:
        say(heading)
        for item in items:
            say(fitted(item, "    ", first="  "), multiline=True)
        say()


def _total(outcomes: Sequence["Outcome"], game: str) -> str:
    fates = Counter[str](each.fate for each in outcomes)
    words = {"kept": "enrolled earlier", "restored": "back to an earlier version"}
    order = (*_TAKEN, "unchanged", "kept", "retired", "refused", "missing")
    parts = [f"{count:,} {words.get(fate, fate)}" for fate in order if (count := fates[fate])]
    return f"{plural(len(outcomes), 'entry', 'entries')} for {game}: {', '.join(parts)}."

"""`import` and `uploads`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from arena.api import Arena
from arena.cli import flags
from arena.cli.flags import command, flag, word
from arena.cli.output import print_out, print_result, print_wrapped
from arena.cli.progress import ProgressDisplay
from arena.cli.screen import print_table
from arena.course.importing.copies import SimilarBots
from arena.course.importing.entries import EntryRow, Imported
from arena.course.owners import UploadRow
from arena.errors import HostError
from arena.model.values import Rows
from arena.wording import gist, moment
from arena_protocol.games import load_game
from arena_protocol.text import plural

_TAKEN = ("new", "updated", "restored")


@command(
    word("folder", "DIR|ZIP", "A course system's download, or a folder of entries.", Path),
    flag("--roster FILE", "The course's export, or columns entry, owner and alias.", Path),
    *flags.CONFIG,
    flags.WORKERS,
    flags.JSON,
    *flags.SANDBOX,
)
def import_(arena: Arena, folder: Path, json: bool, **given: Any) -> None:
    with ProgressDisplay() as progress:
        result = arena.import_(folder, **given, progress=progress)
    print_result(result, json, _print_import)
    if count := sum(row.status == "untried" for row in result.entries):
        entries = plural(count, "entry", "entries")
        raise HostError(f"This machine failed on {entries}. Fix that, then import again.")


@command(flag("--owner WHO", "An owner, or a person's name, id or email."), flags.GAME, flags.JSON)
def uploads(arena: Arena, json: bool, **given: Any) -> None:
    print_result(arena.uploads(**given), json, _print_uploads)


def _print_uploads(rows: Rows[UploadRow]) -> None:
    if not rows:
        print_out("No uploads have been imported.")
        return
    table = {
        "owner": [row.owner or "" for row in rows],
        "bot": [f"{row.bot}@{row.version}" if row.version else row.bot or "" for row in rows],
        "status": [row.status + ", late" * row.late for row in rows],
        "imported": [moment(row.created) if row.created else "" for row in rows],
        "entry": [row.entry or "" for row in rows],
    }
    _print_columns(table)
    teams = {f"{row.owner}: {', '.join(row.members)}." for row in rows if row.members[1:]}
    _print_list("Teams:", sorted(teams))
    reasons = [
        f"{row.entry or row.bot}: {gist(row.reason).rstrip('.')}."
        + f" `arena replay {row.match}` shows its try-out." * bool(row.match)
        for row in rows
        if row.reason
    ]
    _print_list("Not enrolled:", reasons)


def _print_import(result: Imported) -> None:
    rows, detail = result.entries, result.detail
    _print_taken(rows)
    _print_list("Refused:", [_refusal(row) for row in rows if row.status == "refused"])
    untried = [_refusal(row) for row in rows if row.status == "untried"]
    _print_list("Not tried out, because this machine failed:", untried)
    missing = [_who(row) for row in rows if row.status == "missing"]
    _print_list("On the roster, but with no upload:", missing)
    _print_list("Notes:", [f"{_who(row)}: {' '.join(row.notes)}" for row in rows if row.notes])
    leads = [_describe_similar(lead, detail.owners) for lead in result.leads]
    _print_list("Possible copies, for a person to check:", leads)
    counts = Counter[str](row.status for row in rows)
    words = {"kept": "enrolled earlier", "restored": "back to an earlier version"}
    order = (*_TAKEN, "unchanged", "kept", "retired", "refused", "untried", "missing")
    parts = ", ".join(f"{counts[key]:,} {words.get(key, key)}" for key in order if counts[key])
    source = f" from {detail.layout}" * bool(detail.layout)
    late = f" {detail.late:,} came late." * bool(detail.late)
    entries, title = plural(len(rows), "entry", "entries"), load_game(result.game).title
    print_wrapped(f"{entries}{source} for {title}: {parts}.{late}")
    for line in detail.commands:
        print_out(f"Next: {line}")


def _print_taken(rows: Sequence[EntryRow]) -> None:
    if taken := [(row, row.detail) for row in rows if row.status in _TAKEN and row.detail]:
        table = {
            "entry": [row.entry or "" for row, _ in taken],
            "enrolled as": [bot.label for _, bot in taken],
            "owner": [bot.owner or "" for _, bot in taken],
            "alias": [bot.alias or "" for _, bot in taken],
        }
        _print_columns(table)


def _print_columns(table: dict[str, list[str]]) -> None:
    table = {heading: cells for heading, cells in table.items() if any(cells)}
    print_table(list(table), zip(*table.values(), strict=True))
    print_out()


def _who(row: EntryRow) -> str:
    return f"{row.entry} ({row.owner})" if row.entry and row.owner else row.entry or row.owner or ""


def _refusal(row: EntryRow) -> str:
    version, reason = row.detail, gist(row.reason or "").rstrip(".")
    stays = f" {version.label} plays on." if version and not version.disqualified else ""
    if row.entry and reason.startswith(f"{row.entry} is "):
        reason = "It" + reason.removeprefix(row.entry)
    return f"{_who(row)}: {reason}.{stays}"


def _describe_similar(lead: SimilarBots, owners: dict[str, str | None]) -> str:
    bots = [f"{bot} ({owners[bot]})" if owners.get(bot) else bot for bot in lead.bots]
    bots += [f"the sample {name}" for name in lead.samples]
    what = f"choices in all {lead.decisions:,} decisions" if lead.decisions else "code"
    return f"Identical {what}: {', '.join(bots)}."


def _print_list(heading: str, items: Sequence[str]) -> None:
    if items:
        print_out(heading)
        for item in items:
            print_wrapped(item, as_item=True)
        print_out()

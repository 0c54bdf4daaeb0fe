"""One owner's private folder: their results, faults, logs and replays, and nothing of a rival's."""

import json
import re
import shlex
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from hashlib import sha256

from arena.bots.aliases import record_for_owner
from arena.course.marks.results import Row
from arena.course.marks.rule import Entry, Mark, signed
from arena.course.marks.totals import Sitting
from arena.course.matching import label_of
from arena.errors import ArenaError
from arena.model.marking import figure
from arena.model.match import describe_fault
from arena.model.names import check_name, name_key
from arena.model.versions import Version
from arena.publish.folder import Cell, Draft
from arena.tournament.result_set import ResultSet
from arena.wording import for_entrant, gist
from arena_protocol.record import Record, move_number
from arena_protocol.text import plural, printable, wrap

MAX_FAULT_REPLAYS = 5
MAX_LOG_CHARS = 1_000_000

_FAULT_COLUMNS = ("match", "table", "seat", "kind", "move", "message")


def folder_name(owner: str) -> str:
    """Safe on any system, and different for different owners, whoever else is in the report."""
    with suppress(ArenaError):
        check_name(re.sub("[@()]", "_", owner))
        return owner
    words = "-".join(re.findall(r"\w+", owner))[:40] or "owner"
    return f"{words}+{sha256(name_key(owner).encode(errors='replace')).hexdigest()[:10]}"


def write_owner_folder(
    folder: Draft, place: str, entries: Sequence[Entry], result_set: ResultSet, basis: str
) -> None:
    """`place` is the owner's folder within the report, and `basis` says what counted."""
    first = entries[0][0]
    whom = first.owner or f"the author of {first.name}"
    if first.members[1:]:
        whom += f": {', '.join(map(label_of, first.members))}"
    parts = [wrap(f"Private, for {whom}.")]
    if sum(bool(mark and mark.steps) for _, mark in entries) > 1:
        parts.append("The best of these marks counts.")
    for row, mark in entries:
        lines = list(_summary(row, sum(not each.role for each in result_set.standings)))
        if mark:
            lines += _sum(mark)
        if row.version:
            lines += _warnings(row.version, result_set)
            lines += _write_evidence(folder, place, row, row.version, result_set)
        parts.append("\n".join(lines))
    folder.write(f"{place}/summary.txt", "\n\n".join([*parts, basis]) + "\n")


def _summary(row: Row, field: int) -> Iterator[str]:
    yield f"{row.version.label if row.version else row.name or 'Your entry'}: {row.status}"
    if row.detail:
        first, _, rest = for_entrant(row.detail).partition("\n")
        yield wrap(first, "  ")
        if rest:
            yield textwrap.indent(printable(rest, multiline=True), "    ")
    if row.late:
        yield "  It was handed in late."
    if row.alias:
        yield wrap(f"Alias: {row.alias}", "  ")
    if row.hash:
        yield f"  Hash: {row.hash}"
    if found := row.standing:
        rank = f"{found.rank} of {field} (95% interval: {found.rank_low} to {found.rank_high})"
        yield f"  Rank: {f'none, as a {found.role} bot' if found.role else rank}"
        if found.expected_score is None:
            rating = f"{found.score:.2f}, which is mu {found.mu:.2f} less 3 x {found.sigma:.2f}"
            yield f"  Rating: {rating}"
            mean = f"place {found.mean_place:.2f}"
        else:
            yield f"  Expected score a match: {found.expected_score:z.3f} ± {found.margin:.3f}"
            mean = f"score {found.mean_score:z.3f}"
        draws = f", {plural(found.draws, 'draw')}" * bool(found.draws)
        yield (
            f"  Rated matches: {found.matches:,}, with {plural(found.wins, 'win')}{draws} and "
            f"{plural(found.faults, 'fault')}; mean {mean}"
        )
    reference = row.totals.reference
    if reference.error is not None and row.status != "disqualified":
        yield (
            f"  Reference score: {reference.mean:.3f} (standard error {reference.error:.3f}, "
            f"{reference.matches:,} matches, {plural(reference.faults, 'fault')})"
        )


def _warnings(version: Version, result_set: ResultSet) -> list[str]:
    attempts = result_set.home.store.entrants.attempts(
        result_set.ladder.config.game_name, version.name
    )
    told = [each.warnings for each in attempts if each.version_id == version.id and each.warnings]
    return [wrap(f"Warning at its try-out: {x}", "  ") for x in "".join(told[-1:]).splitlines()]


def _sum(mark: Mark) -> Iterator[str]:
    if not mark.steps or mark.value is None:
        yield f"  Mark: {'none' if mark.value is None else figure(mark.value)} ({mark.reason})"
        return
    yield f"  Mark: {figure(mark.value)}"
    amounts = [signed(amount) for amount, _ in mark.steps]
    width = max(map(len, amounts))
    for amount, (_, words) in zip(amounts, mark.steps, strict=True):
        yield f"    {amount:<{width}}  {words}"
    for doubt in mark.doubts:
        what = "Other opponents" if doubt.lasting else "More matches"
        yield wrap(f"{what} could change this mark. {doubt.cause}", "  ")


def _write_evidence(
    folder: Draft, place: str, row: Row, version: Version, result_set: ResultSet
) -> list[str]:
    """Write a bot's files, and return the lines that introduce them."""
    totals, label = row.totals, version.label
    replays = dict.fromkeys(totals.faults[:MAX_FAULT_REPLAYS], "fault")
    replays |= {sitting: shows for shows, sitting in totals.examples.items()}
    faults: list[list[Cell]] = []
    commands: list[str] = []
    log, lines = "", []
    for sitting in dict.fromkeys([*replays, *totals.faults, *totals.logged]):
        record = record_for_owner(
            result_set.record(sitting.serial), result_set.public_names, [row.name]
        )
        if fault := record["seats"][sitting.seat]["fault"]:
            move = move_number(record, fault["round"], fault["move"])
            facts = record["id"], sitting.table, sitting.seat, fault["kind"], move
            faults.append([*facts, gist(fault["message"])])
        if len(log) <= MAX_LOG_CHARS:
            log += "".join(_log(record, sitting))
        if sitting in replays:
            name = f"{label}/{replays[sitting]}-{record['id']}.json"
            folder.write(f"{place}/{name}", json.dumps(record, separators=(",", ":")))
            commands = commands or [
                f"    arena replay {shlex.quote(name)} --seat {sitting.seat}",
                f"    arena debug {shlex.quote(name)} --seat {sitting.seat} YOUR_BOT.py",
            ]
    if faults:
        folder.write_csv(f"{place}/{label}/faults.csv", _FAULT_COLUMNS, faults)
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in totals.fault_kinds.most_common())
        listed = "them" if len(faults) == totals.fault_kinds.total() else f"the first {len(faults)}"
        lines.append(wrap(f"Faults at all tables: {kinds}. {label}/faults.csv has {listed}.", "  "))
    if log:
        cut = "\n[The rest is left out.]\n" if len(log) > MAX_LOG_CHARS else ""
        folder.write(f"{place}/{label}/log.txt", log[:MAX_LOG_CHARS] + cut)
        lines.append(wrap(f"{label}/log.txt has its output from a sample of matches.", "  "))
    if commands:
        lines += [f"  {plural(len(replays), 'replay')}. To watch one, or run your bot on it:"]
    return lines + commands


def _log(record: Record, sitting: Sitting) -> Iterator[str]:
    entries, fault = record["seats"][sitting.seat]["stderr"], describe_fault(record, sitting.seat)
    if entries or fault:
        yield f"== Match {record['id']}, seat {sitting.seat} ({sitting.table}) ==\n"
    for entry in entries:
        number = move_number(record, entry["round"], entry["move"])
        text = printable(entry["text"].rstrip("\n"), multiline=True)
        yield f"[{f'move {number}' if number else 'start-up'}] {text}\n"
    if fault:
        # Its later lines only repeat the end of the output.
        yield f"Fault: {printable(fault.splitlines()[0])}\n"

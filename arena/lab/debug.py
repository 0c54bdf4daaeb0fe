"""`debug`: a logged seat's messages, sent to a bot again."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arena.bots import samples
from arena.errors import HostError, InvalidInput, NotFound, UsageError
from arena.lab.debugger import Script, own_script
from arena.lab.in_process import open_sandbox
from arena.lab.rerun import Difference, Findings, Verdict, exchanges_for, rerun
from arena.model.match import Contender, Failure
from arena.model.values import Detailed, Value
from arena.workspace import Workspace
from arena_protocol.record import Player, Record, seat_label
from arena_protocol.replay import Exchange


@dataclass(frozen=True)
class Case:
    """What is to be sent, and to whom."""

    record: Record
    seat: int
    bot: str | None
    """As the user named it, or None for the one that played."""
    contender: Contender
    params: dict[str, Any]
    exchanges: dict[int, Exchange]

    @property
    def label(self) -> str:
        return self.bot if self.bot and not self.contender.version_id else self.contender.label


@dataclass(frozen=True)
class Output(Value):
    move: int
    text: str


@dataclass(frozen=True)
class Debugged(Value, Detailed[tuple[Case, Findings]]):
    match: str
    seat: int
    bot: str | None
    verdict: Verdict
    compared: int
    differing: list[int]
    difference: Difference | None
    fault: Failure | None
    logged_fault: Failure | None
    stderr: list[Output]


def open_case(
    space: Workspace, reference: str, seat: int, bot: str | None, params: dict[str, Any]
) -> Case:
    record = space.record(reference)
    if not 0 <= seat < len(record["seats"]):
        raise UsageError(f"This match has seats 0 to {len(record['seats']) - 1}, not {seat}.")
    contender = (
        _as_played(space, record, seat) if bot is None else space.contender(bot, record["game"])
    )
    # Params are part of a version, but a file has none of its own.
    source = contender.player if bot and contender.version_id else record["seats"][seat]
    params = source["params"] | params
    return Case(record, seat, bot, contender, params, exchanges_for(record, seat, params))


def debug(space: Workspace, case: Case) -> Debugged:
    sandbox, program = open_sandbox(space), case.contender.program
    findings = rerun(sandbox, program, case.record, case.seat, case.exchanges, space.progress)
    return Debugged._of(
        findings,
        match=case.record["id"],
        seat=case.seat,
        bot=case.label,
        differing=[difference.move for difference in findings.differences],
        difference=next(iter(findings.differences), None),
        stderr=[Output(*pair) for pair in findings.stderr.items()],
    )._with((case, findings))


def _as_played(space: Workspace, record: Record, seat: int) -> Contender:
    logged = record["seats"][seat]
    versions = space.home.store.bots.versions() if space.has_home else []
    same_code = [version for version in versions if version.hash == logged["hash"]]
    if not same_code and space.has_home and (refused := _refused_upload(space, logged)):
        return refused
    if not same_code:
        raise NotFound(
            f"The code of seat {seat}, {seat_label(logged)[:100]}, is not stored here. "
            "Add a bot's path or name to the command."
        )
    exact = [version for version in same_code if version.player.items() <= logged.items()]
    return space.home.contender((exact or same_code)[0])


def _refused_upload(space: Workspace, player: Player) -> Contender | None:
    """A failed try-out leaves its snapshot in the home, though it makes no version."""
    snapshots = space.home.snapshots
    if not re.fullmatch("[0-9a-f]{64}", player["hash"]):  # A record file may hold any text.
        return None
    try:
        return Contender(player, snapshots.program(snapshots.fetch(player["hash"], "")))
    except HostError:
        return None


def script_for_pdb(space: Workspace, case: Case, move: int | None) -> Script:
    """Refuses code that may be a stranger's, and a move that the seat was not asked for."""
    if not case.bot or case.contender.version_id:
        raise InvalidInput(
            f"pdb has no sandbox, and {case.label} may be a stranger's code.\n"
            "Add the path of your own file, or of a copy that you have read and trust:\n"
            f"  {space.command('checkout', case.label, 'DIR')}"
        )
    own = [number for number, each in case.exchanges.items() if each.message["type"] == "act"]
    if move and move not in own:
        nearest = sorted(sorted(own, key=lambda number: abs(number - move))[:4])
        others = f"Its nearest moves are {', '.join(map(str, nearest))}"
        raise InvalidInput(
            f"Seat {case.seat} was not asked for move {move}. "
            f"{others if own else 'It made no move'}, and 0 is its start-up."
        )
    sample = case.bot.removeprefix(samples.PREFIX)
    path = Path(os.path.expanduser(case.bot)) if sample == case.bot else samples.sample_path(sample)
    return own_script(path, space.read_bot(case.bot)[1], case.contender.program)

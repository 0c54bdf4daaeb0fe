"""`debug`: a logged seat's messages, sent to a bot again, in the sandbox or under pdb."""

import os
import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import msgpack

import arena_protocol
from arena.errors import HostError, InvalidInput, NotFound, UsageError
from arena.lab.debug.rerun import Difference, Findings, Verdict, exchanges_for, rerun
from arena.lab.in_process import open_sandbox
from arena.model.match import Contender, Failure
from arena.model.values import Detailed, Value
from arena.play.plugins import rules_package
from arena.sandbox.spawner import sharing, startup
from arena.sandbox.spec import ENVIRONMENT
from arena.workspace import Workspace
from arena_protocol.record import Player, Record, move_number, seat_label
from arena_protocol.replay import Exchange

_DRIVER = Path(__file__).with_name("under_pdb.py")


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

    @property
    def can_pdb(self) -> bool:
        return self.contender.program.startup.calls_run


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


@dataclass(frozen=True)
class Pdb:
    """A session that is ready to start, once the workspace has closed."""

    case: Case
    findings: Findings | None
    """Of a run in the sandbox, if they are what chose the move."""
    move: int | None
    """Where it stops. 0 is the first line, and None the exception."""
    python: str
    folder: Path
    """Where its author keeps the bot, so that pdb names the files that they edit."""
    keys: tuple[str | None, ...]
    """The variables that no bot may have."""

    @property
    def stops(self) -> bool:
        return self.findings is None or self.move is not None

    def start(self) -> NoReturn:
        """Become a new Python, since the order of a set is fixed when Python starts."""
        program, exchanges = self.case.contender.program, self.case.exchanges
        packages = [
            str(Path(module.__file__ or "").parents[1]) for module in (arena_protocol, msgpack)
        ]
        messages = [(number, exchange.message) for number, exchange in exchanges.items()]
        as_in_a_match = {key: value for key, value in ENVIRONMENT.items() if key != "PATH"}
        with tempfile.TemporaryFile() as plan:
            start = {
                "argv": program.command[1:],
                "startup": program.startup,
                "enter": startup.__file__,
            }
            rules = {
                "plugin": rules_package(exchanges[0].message["game"]),
                "offer": sharing.__file__,
            }
            record = self.case.record
            calls = [  # Here a move has only its number.
                call | {"round": 0, "move": move_number(record, call["round"], call["move"])}
                for call in record["seats"][self.case.seat].get("calls", ())
            ]
            logged = {"messages": messages, "calls": calls}
            msgpack.pack({**start, **rules, **logged, "stop": self.move}, plan)
            plan.seek(0)
            os.set_inheritable(plan.fileno(), True)
            os.chdir(self.folder)
            sys.stdout.flush()
            command = [self.python, "-s", "-P", "-B", str(_DRIVER), str(plan.fileno()), *packages]
            usual = {name: text for name, text in os.environ.items() if name not in self.keys}
            os.execve(self.python, command, usual | as_in_a_match)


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


def prepare_pdb(space: Workspace, case: Case, move: int | None) -> Pdb:
    """With no move, a run in the sandbox finds the first bad one."""
    folder, python = _own_folder(space, case, move), space.sandbox_spec.python
    keys = tuple(model.key_env for model in space.settings.models.values())
    if move is None and not raised_exception(findings := debug(space, case).detail[1]):
        return Pdb(case, findings, first_surprise(findings), python, folder, keys)
    return Pdb(case, None, move, python, folder, keys)


def _own_folder(space: Workspace, case: Case, move: int | None) -> Path:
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
    if not case.contender.program.is_python:
        raise InvalidInput(f"{case.bot} is not a Python bot, and pdb debugs only Python.")
    if not case.can_pdb:
        raise InvalidInput(
            f"{case.bot} does not use arena_protocol.run, so it has no function to stop in."
        )
    if not (folder := space.entry_of(case.contender).root):
        raise InvalidInput(f"{case.bot} is an archive. Unpack it, and debug the folder.")
    return folder


def raised_exception(findings: Findings) -> bool:
    """Whether there will be a traceback to examine. A bot can also crash by exiting."""
    fault = findings.fault
    return fault is not None and fault.kind == "crash" and '  File "' in fault.message


def first_surprise(findings: Findings) -> int | None:
    """The first move that differs, or that faults now or faulted in the match."""
    surprises = (*findings.differences[:1], findings.fault, findings.logged_fault)
    return min((each.move for each in surprises if each), default=None)
